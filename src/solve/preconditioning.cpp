#include "solve/preconditioning.hpp"

#include <utility>

#include "core/object_lock.hpp"
#include "core/poll.hpp"
#include "device/dispatch.hpp"
#include "operator/given_operator.hpp"
#include "precond/equilibration.hpp"
#include "precond/factory.hpp"
#include "precond/jacobi.hpp"
#include "precond/own_block.hpp"
#include "precond/regularised.hpp"
#include "solve/adjoint.hpp"

namespace sparsa::detail {
namespace {

/// Another hierarchy loses little but a restart.
constexpr Index patience_with_hierarchy = 30;

/// Whether a preconditioner for one matrix can serve the other at all.
bool same_structure(const MatrixProperties& a, const MatrixProperties& b) {
  return a.hermitian() == b.hermitian() && a.has_one_sign() == b.has_one_sign() &&
         a.sign() == b.sign() && a.lone_rows == b.lone_rows;
}

}  // namespace

Preconditioning::Preconditioning(const Matrix& a, ResolvedOptions resolved,
                                 std::function<void()> on_void)
    : a_(a),
      resolved_(std::move(resolved)),
      on_void_(std::move(on_void)),
      analysis_(a.device(), a.dtype, a.rows(), resolved_.halo) {
  resolved_.product ? analysis_.assume_plain() : analysis_.run(a_);
}

std::string Preconditioning::reuse() const {
  if (!done_) return "";
  return done_ == Reuse::keep ? "keep" : done_ == Reuse::refresh ? "refresh" : "rebuild";
}

void Preconditioning::select(const std::string& kind) {
  if (kind == kind_) return;
  discard();
  kind_ = kind;
}

std::unique_ptr<detail::Preconditioner> Preconditioning::make() {
  if (kind_ == "none") return nullptr;
  if (kind_ == "jacobi") return std::make_unique<Jacobi>(analysis_.diagonal);
  announce({.name = "setting up"});
  if (kind_ == "equilibration") return std::make_unique<Equilibration>(a_, analysis_);
  if (resolved_.inverse) return std::make_unique<GivenOperator>(*resolved_.inverse);
  if (kind_ == "direct") {
    return std::make_unique<Direct>(a_, FactorizationOptions{.allow_singular = true},
                                    estimate_ ? estimate_->orderings : nullptr);
  }
  if (kind_ == "regularised") return std::make_unique<Regularised>(a_);
  if (kind_ != "amg") {
    const SingleLevelSettings settings{.hermitian = analysis_.hermitian(),
                                       .block_size = resolved_.amg.block_size};
    if (resolved_.halo) return make_on_own_block(kind_, a_, settings);
    return make_single_level(kind_, a_, settings);
  }
  AmgSettings settings = resolved_.amg;
  settings.hermitian = analysis_.hermitian();
  settings.double_precision = settings.double_precision || promoted_;
  auto multigrid = std::make_unique<Multigrid>(a_, std::move(settings));
  if (resolved_.reuse == Reuse::automatic) reuse_policy_.after(Reuse::rebuild, analysis_);
  hierarchy_ = multigrid->describe();
  multigrid_ = multigrid.get();
  return multigrid;
}

Operator* Preconditioning::get() {
  if (!preconditioner_ && resolved_.rows > 0) preconditioner_ = make();
  return preconditioner_.get();
}

Operator* Preconditioning::adjoint() {
  if (get() == nullptr) return nullptr;
  if (adjoint_stale_) preconditioner_->prepare_adjoint();
  adjoint_stale_ = false;
  if (!adjoint_) adjoint_ = std::make_unique<AdjointOf>(*preconditioner_, a_.dtype);
  return adjoint_.get();
}

const FactorEstimate& Preconditioning::estimate() {
  if (!estimate_) estimate_ = estimate_factors(a_);
  return *estimate_;
}

bool Preconditioning::found_singular() const {
  const auto* direct = dynamic_cast<const Direct*>(preconditioner_.get());
  return direct != nullptr && direct->singular();
}

bool Preconditioning::regularised() const {
  const auto* direct = dynamic_cast<const Direct*>(preconditioner_.get());
  return direct != nullptr && direct->regularised();
}

bool Preconditioning::singular_as_stored() {
  auto* direct = dynamic_cast<Direct*>(preconditioner_.get());
  return direct != nullptr && direct->singular_as_stored(a_);
}

void Preconditioning::discard() {
  on_void_();
  multigrid_ = nullptr;
  adjoint_.reset();
  adjoint_stale_ = true;
  preconditioner_.reset();
  hierarchy_ = {};
  if (done_) done_ = Reuse::rebuild;
}

void Preconditioning::alter(const std::function<void()>& change) {
  try {
    change();
    if (multigrid_ != nullptr) hierarchy_ = multigrid_->describe();
  } catch (...) {
    discard();
    throw;
  }
}

const Analysis& Preconditioning::examine(ConstView values) {
  if (!candidate_) candidate_.emplace(a_.device(), a_.dtype, a_.rows(), resolved_.halo);
  const MatrixView trial(*a_.pattern, values);
  candidate_->run(trial);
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

Reuse Preconditioning::plan_update(const std::string& kind) const {
  // The values are new already, so the preconditioner must come to follow them.
  const Uninterrupted whole;
  if (kind != kind_) return Reuse::rebuild;
  const bool same = same_structure(*candidate_, analysis_);
  if (kind == "block_jacobi" || kind == "chebyshev") return same ? Reuse::refresh : Reuse::rebuild;
  if (kind != "amg") return Reuse::refresh;
  if (multigrid_ == nullptr || !same) return Reuse::rebuild;
  return resolved_.reuse == Reuse::automatic ? reuse_policy_.advice(analysis_) : resolved_.reuse;
}

void Preconditioning::follow(const std::string& kind) {
  if (!same_structure(*candidate_, analysis_)) estimate_.reset();
  try {
    done_ = plan_update(kind);
  } catch (...) {
    done_ = Reuse::rebuild;
    discard();
    throw;
  }
  kind_ = kind;
  if (done_ == Reuse::rebuild) return discard();
  if (!preconditioner_) return;

  const bool adapts = multigrid_ != nullptr && resolved_.reuse == Reuse::automatic;
  alter([&] {
    if (done_ == Reuse::refresh) {
      adjoint_stale_ = true;
      // Later hierarchies keep what a refresh needs only if there was room for this one.
      if (adapts) resolved_.amg.expects_refresh = false;
      if (!preconditioner_->refresh(a_)) on_void_();
      if (adapts) resolved_.amg.expects_refresh = true;
    }
    if (adapts) reuse_policy_.after(*done_, analysis_);
  });
}

bool Preconditioning::may_rebuild() const {
  return multigrid_ != nullptr && resolved_.reuse == Reuse::automatic && reuse_policy_.stale();
}

bool Preconditioning::may_promote() const {
  return multigrid_ != nullptr && resolved_.may_promote && !promoted_ &&
         hierarchy_.precision == "single";
}

Index Preconditioning::patience() const {
  return may_rebuild() || may_promote() ? patience_with_hierarchy : 0;
}

Index Preconditioning::allowance(double digits) const {
  return may_rebuild() ? reuse_policy_.allowance(digits) : 0;
}

bool Preconditioning::remedy() {
  if (may_rebuild()) {
    discard();
  } else if (may_promote()) {
    on_void_();
    adjoint_stale_ = true;
    alter([&] { multigrid_->promote(a_); });
    promoted_ = true;
  } else {
    return false;
  }
  return true;
}

void Preconditioning::forget_remedies() {
  if (std::exchange(promoted_, false) && multigrid_ != nullptr) discard();
}

}  // namespace sparsa::detail
