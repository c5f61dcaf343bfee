#include "solve/preconditioning.hpp"

#include <algorithm>
#include <utility>

#include "analysis/saddle_point.hpp"
#include "core/object_lock.hpp"
#include "core/poll.hpp"
#include "precond/one_rank.hpp"

namespace sparsa::detail {
namespace {

Hierarchy describe(const BuiltHierarchy& built) {
  Hierarchy hierarchy = built.multigrid->describe();
  hierarchy.bytes += built.bytes_of_copy;
  return hierarchy;
}

/// It is short, since rebuilding or promoting a hierarchy costs little more than a restart.
constexpr Index patience_with_hierarchy = 30;

}  // namespace

Preconditioning::Preconditioning(const Matrix& a, ResolvedOptions resolved,
                                 std::function<void()> on_void)
    : a_(a),
      resolved_(std::move(resolved)),
      on_void_(std::move(on_void)),
      analysis_(a.device(), a.dtype, a.rows(), resolved_.halo) {
  resolved_.product ? analysis_.assume_plain() : analysis_.run(a_);
  weigh_lone_constraints(a_, analysis_);
}

std::string Preconditioning::reuse() const {
  return done_ ? std::data(reuse_parameter.words)[static_cast<int>(*done_)] : "";
}

void Preconditioning::select(const Tree& node) {
  if (node_ && same_node(*node, *node_)) return;
  discard();
  node_ = node;
}

std::unique_ptr<detail::Preconditioner> Preconditioning::make() {
  if (node_->type == &none_type) return nullptr;
  announce({.name = "setting up"});
  AmgSettings amg = resolved_.amg;
  amg.double_precision = amg.double_precision || (promoted_ && amg.may_promote);
  // Factors that the options name as a preconditioner are those of each rank's own block.
  const bool gathers =
      resolved_.halo && (resolved_.method == &direct_method ||
                         (!resolved_.preconditioner &&
                          (node_->type == &direct_type || node_->type == &regularised_type)));
  std::vector<BuiltHierarchy> made;
  auto root = node_->make({a_, resolved_.product, analysis_, amg, resolved_.hints,
                           estimate_ ? estimate_->analysis : nullptr, made, loans_,
                           gathers ? &gathering() : nullptr});
  if (!made.empty()) {
    if (resolved_.reuse == Reuse::automatic) reuse_policy_.after(Reuse::rebuild, analysis_);
    hierarchy_ = describe(made.front());
  }
  hierarchies_ = std::move(made);
  return root;
}

Index Preconditioning::dropped_modes() const {
  Index most = 0;
  for (const auto& each : hierarchies_) most = std::max(most, each.multigrid->dropped_modes());
  return most;
}

Operator* Preconditioning::get() {
  if (!preconditioner_ && resolved_.rows > 0) preconditioner_ = make();
  return preconditioner_.get();
}

void Preconditioning::prepare_adjoint() {
  if (get() == nullptr || !adjoint_stale_) return;
  preconditioner_->prepare_adjoint();
  adjoint_stale_ = false;
}

Operator* Preconditioning::adjoint() {
  prepare_adjoint();
  if (!preconditioner_) return nullptr;
  if (!adjoint_) adjoint_ = std::make_unique<AdjointOf>(*preconditioner_, a_.dtype);
  return adjoint_.get();
}

const Gathering& Preconditioning::gathering() {
  if (!gathering_) gathering_ = std::make_shared<const Gathering>(a_, resolved_.halo);
  return *gathering_;
}

std::optional<FillGuess> Preconditioning::fill() {
  if (!fill_) fill_.emplace(resolved_.halo ? std::nullopt : guess_fill(*a_.pattern));
  return *fill_;
}

const FactorEstimate& Preconditioning::estimate() {
  if (!estimate_) estimate_ = resolved_.halo ? estimate_across_ranks() : estimate_factors(a_);
  return *estimate_;
}

FactorEstimate Preconditioning::estimate_across_ranks() {
  const HaloPtr& halo = resolved_.halo;
  FactorEstimate found;
  found.bytes = Gathering::bytes_lacking(a_, halo);
  if (found.bytes > 0) return found;
  if (const Matrix whole = gathering().matrix(a_); whole.pattern) found = estimate_factors(whole);
  found.entries = most_over(halo, found.entries);
  found.bytes = most_over(halo, found.bytes);
  found.flops = most_over(halo, found.flops);
  found.fits = most_over(halo, found.fits);
  return found;
}

bool Preconditioning::ask_factors(const std::function<bool(Direct&)>& question) const {
  const auto* gathered = dynamic_cast<const OnOneRank*>(preconditioner_.get());
  auto* direct =
      dynamic_cast<Direct*>(gathered != nullptr ? gathered->inner() : preconditioner_.get());
  const bool answer = direct != nullptr && question(*direct);
  return gathered != nullptr ? most_over(resolved_.halo, answer) : answer;
}

bool Preconditioning::found_singular() const { return ask_factors(&Direct::singular); }

bool Preconditioning::regularised() const { return ask_factors(&Direct::regularised); }

bool Preconditioning::singular_as_stored() { return ask_factors(&Direct::singular_as_stored); }

void Preconditioning::discard() {
  on_void_();
  hierarchies_.clear();
  adjoint_.reset();
  adjoint_stale_ = true;
  preconditioner_.reset();
  loans_.clear();
  hierarchy_ = {};
  if (done_) done_ = Reuse::rebuild;
}

void Preconditioning::alter(const std::function<void()>& change) {
  try {
    change();
    if (!hierarchies_.empty()) hierarchy_ = describe(hierarchies_.front());
  } catch (const Outdated&) {
    discard();
  } catch (...) {
    discard();
    throw;
  }
}

const Analysis& Preconditioning::examine(ConstView values) {
  if (!candidate_) candidate_.emplace(a_.device(), a_.dtype, a_.rows(), resolved_.halo);
  const MatrixView trial(*a_.pattern, values);
  candidate_->run(trial);
  weigh_lone_constraints(trial, *candidate_);
  return *candidate_;
}

void Preconditioning::accept(ConstView values) {
  const Uninterrupted whole;
  const Matrix own = owns_values_ ? a_ : allocate_values(a_.pattern, a_.dtype);
  const ValueChange change;
  copy_unchecked(values, own.value_view());
  a_ = own;
  owns_values_ = true;
  std::swap(analysis_, *candidate_);
}

Reuse Preconditioning::plan_update(const Tree& node) const {
  // The values have already changed, so this must not be interrupted.
  const Uninterrupted whole;
  if (!same_node(*node, *node_)) return Reuse::rebuild;
  if (node->type->built_on_structure && !same_structure(*candidate_, analysis_))
    return Reuse::rebuild;
  if (!preconditioner_ && node->type == &amg_type) return Reuse::rebuild;
  if (hierarchies_.empty()) return Reuse::refresh;
  return resolved_.reuse == Reuse::automatic ? reuse_policy_.advice(analysis_) : resolved_.reuse;
}

void Preconditioning::follow(const Tree& node) {
  if (!same_structure(*candidate_, analysis_)) estimate_.reset();
  try {
    done_ = plan_update(node);
  } catch (...) {
    done_ = Reuse::rebuild;
    discard();
    throw;
  }
  node_ = node;
  if (done_ == Reuse::rebuild) return discard();
  if (!preconditioner_) return;

  const bool adapts = !hierarchies_.empty() && resolved_.reuse == Reuse::automatic;
  alter([&] {
    if (done_ == Reuse::refresh) {
      adjoint_stale_ = true;
      // Later hierarchies store data for refreshes only if this refresh succeeds.
      if (adapts) resolved_.amg.expects_refresh = false;
      if (!preconditioner_->refresh(a_)) on_void_();
      if (adapts) resolved_.amg.expects_refresh = true;
    } else {
      if (!node_->children.empty() || node_->type->derives) adjoint_stale_ = true;
      if (!preconditioner_->keep(a_)) on_void_();
    }
    if (adapts) reuse_policy_.after(*done_, analysis_);
  });
}

bool Preconditioning::may_rebuild() const {
  return !hierarchies_.empty() && resolved_.reuse == Reuse::automatic && reuse_policy_.stale();
}

bool Preconditioning::may_promote() const {
  return std::ranges::any_of(hierarchies_, &Multigrid::may_promote, &BuiltHierarchy::multigrid);
}

Index Preconditioning::patience() const {
  return may_rebuild() || may_promote() ? patience_with_hierarchy : 0;
}

Index Preconditioning::allowance(double digits) const {
  return may_rebuild() ? reuse_policy_.allowance(digits) : 0;
}

bool Preconditioning::repair() {
  if (may_rebuild()) {
    discard();
  } else if (may_promote()) {
    on_void_();
    adjoint_stale_ = true;
    alter([&] {
      for (const auto& [multigrid, a, bytes] : hierarchies_) {
        if (multigrid->may_promote()) multigrid->promote(*a);
      }
    });
    promoted_ = true;
  } else {
    return false;
  }
  return true;
}

void Preconditioning::forget_repairs() {
  if (std::exchange(promoted_, false) && !hierarchies_.empty()) discard();
}

}  // namespace sparsa::detail
