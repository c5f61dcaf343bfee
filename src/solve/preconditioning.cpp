#include "solve/preconditioning.hpp"

#include <utility>

#include "precond/jacobi.hpp"

namespace sparsa::detail {
namespace {

/// Another hierarchy loses little but a restart. Jacobi is a last resort, and CG's residual may lie
/// level for long on a hard matrix.
constexpr Index patience_with_hierarchy = 30;
constexpr Index patience_with_bicgstab = 100;
constexpr Index patience_with_cg = 1000;

/// Whether a hierarchy for one matrix can serve the other at all.
bool same_structure(const Traits& a, const Traits& b) {
  return a.hermitian() == b.hermitian() && a.has_one_sign() == b.has_one_sign() &&
         a.sign() == b.sign() && a.lone_rows == b.lone_rows;
}

}  // namespace

Preconditioning::Preconditioning(const Matrix& a, Wishes wishes, std::function<void()> on_void)
    : a_(a),
      wishes_(std::move(wishes)),
      on_void_(std::move(on_void)),
      inspection_(a.device(), a.dtype, a.rows()) {
  inspection_.run(a_);
  choice_ = choose(wishes_, a_, inspection_);
}

std::string Preconditioning::reuse() const {
  if (!done_) return "";
  return done_ == Reuse::keep ? "keep" : done_ == Reuse::refresh ? "refresh" : "rebuild";
}

Operator* Preconditioning::get() {
  if (preconditioner_ || a_.rows() == 0) return preconditioner_.get();
  if (choice_.preconditioner == "jacobi") {
    preconditioner_ = std::make_unique<Jacobi>(inspection_.diagonal);
  } else if (choice_.preconditioner == "amg") {
    AmgSettings settings = wishes_.amg;
    settings.hermitian = inspection_.hermitian();
    settings.double_precision = settings.double_precision || promoted_;
    auto multigrid = std::make_unique<Multigrid>(a_, std::move(settings));
    if (wishes_.reuse == Reuse::automatic) ageing_.after(Reuse::rebuild, inspection_);
    hierarchy_ = multigrid->describe();
    multigrid_ = multigrid.get();
    preconditioner_ = std::move(multigrid);
  }
  return preconditioner_.get();
}

void Preconditioning::discard() {
  on_void_();
  multigrid_ = nullptr;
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

const Inspection& Preconditioning::examine(ConstView values) {
  if (!candidate_) candidate_.emplace(a_.device(), a_.dtype, a_.rows());
  const MatrixView trial(*a_.pattern, values);
  candidate_->run(trial);
  choose(wishes_, trial, *candidate_);
  return *candidate_;
}

void Preconditioning::accept(ConstView values) {
  if (!owns_values_) {
    a_ = allocate_values(a_.pattern, a_.dtype);
    owns_values_ = true;
  }
  copy_unchecked(values, a_.value_view());
  std::swap(inspection_, *candidate_);
}

Reuse Preconditioning::plan_update(const Choice& old) const {
  if (choice_.preconditioner != old.preconditioner) return Reuse::rebuild;
  if (choice_.preconditioner != "amg") return Reuse::refresh;
  if (multigrid_ == nullptr || !same_structure(*candidate_, inspection_)) return Reuse::rebuild;
  return wishes_.reuse == Reuse::automatic ? ageing_.advice(inspection_) : wishes_.reuse;
}

void Preconditioning::follow() {
  const Choice old = std::exchange(choice_, choose(wishes_, a_, inspection_));
  if (choice_.method != old.method || inspection_.sign() != candidate_->sign()) on_void_();
  done_ = plan_update(old);
  if (done_ == Reuse::rebuild) return discard();
  if (!preconditioner_) return;

  const bool adapts = multigrid_ != nullptr && wishes_.reuse == Reuse::automatic;
  alter([&] {
    if (done_ == Reuse::refresh) {
      // Later hierarchies keep what a refresh needs only if there was room for this one.
      if (adapts) wishes_.amg.expects_refresh = false;
      if (!preconditioner_->refresh(a_)) on_void_();
      if (adapts) wishes_.amg.expects_refresh = true;
    }
    if (adapts) ageing_.after(*done_, inspection_);
  });
}

bool Preconditioning::may_rebuild() const {
  return multigrid_ != nullptr && wishes_.reuse == Reuse::automatic && ageing_.stale();
}

bool Preconditioning::may_promote() const {
  return multigrid_ != nullptr && wishes_.may_promote && !promoted_ &&
         hierarchy_.precision == "single";
}

bool Preconditioning::may_fall_back() const {
  return multigrid_ != nullptr && wishes_.preconditioner == "auto";
}

Index Preconditioning::patience() const {
  if (may_rebuild() || may_promote()) return patience_with_hierarchy;
  if (!may_fall_back()) return 0;
  return choice_.method == "cg" ? patience_with_cg : patience_with_bicgstab;
}

Index Preconditioning::allowance(double digits) const {
  return may_rebuild() ? ageing_.allowance(digits) : 0;
}

bool Preconditioning::remedy() {
  if (may_rebuild()) {
    discard();
  } else if (may_promote()) {
    on_void_();
    alter([&] { multigrid_->promote(a_); });
    promoted_ = true;
  } else if (may_fall_back()) {
    discard();
    choice_.preconditioner = "jacobi";
  } else {
    return false;
  }
  return true;
}

void Preconditioning::forget_remedies() {
  const Choice first = choose(wishes_, a_, inspection_);
  if (first == choice_ && !promoted_) return;
  discard();
  choice_ = first;
  promoted_ = false;
}

}  // namespace sparsa::detail
