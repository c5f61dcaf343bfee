#include "solve/preconditioning.hpp"

#include <utility>

#include "precond/jacobi.hpp"

namespace sparsa::detail {
namespace {

/// Another hierarchy loses little but a restart. Jacobi is a last resort, and CG's residual may lie
/// level for long on a hard matrix.
constexpr Index patience_with_hierarchy = 30;
constexpr Index patience_with_multigrid = 200;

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
    throw ValueError("multigrid is not available yet");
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

Reuse Preconditioning::plan_update(const Traits& old) const {
  if (multigrid_ == nullptr) return Reuse::refresh;
  if (!same_structure(old, inspection_)) return Reuse::rebuild;
  return wishes_.reuse == Reuse::automatic ? ageing_.advice(inspection_) : wishes_.reuse;
}

void Preconditioning::accept(ConstView values) {
  if (!owns_values_) {
    a_ = allocate_values(a_.pattern, a_.dtype);
    owns_values_ = true;
  }
  copy_unchecked(values, a_.value_view());
  std::swap(inspection_, *candidate_);

  const Choice old = std::exchange(choice_, choose(wishes_, a_, inspection_));
  if (choice_.method != old.method || inspection_.sign() != candidate_->sign()) on_void_();
  const bool missing = !preconditioner_ && choice_.preconditioner != "none";
  done_ = missing || choice_.preconditioner != old.preconditioner ? Reuse::rebuild
                                                                  : plan_update(*candidate_);
  if (done_ == Reuse::rebuild) return discard();
  if (!preconditioner_) return;
  try {
    alter([&] {
      if (done_ == Reuse::refresh && !preconditioner_->refresh(a_)) on_void_();
      if (multigrid_ == nullptr || wishes_.reuse != Reuse::automatic) return;
      ageing_.after(*done_, inspection_);
      if (done_ == Reuse::refresh) wishes_.amg.expects_refresh = true;
    });
  } catch (const MemoryError&) {
    // It is gone, and one that is built anew and keeps nothing for refreshes may fit.
    wishes_.amg.expects_refresh = false;
  }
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
  return may_fall_back() ? patience_with_multigrid : 0;
}

Index Preconditioning::allowance(double digits) const {
  return may_rebuild() ? ageing_.allowance(digits) : 0;
}

bool Preconditioning::remedy() {
  if (may_rebuild()) {
    discard();
  } else if (may_promote()) {
    on_void_();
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
