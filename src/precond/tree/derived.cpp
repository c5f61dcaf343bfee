#include "precond/tree/derived.hpp"

#include <algorithm>

#include "core/message.hpp"
#include "precond/tree/needs.hpp"

namespace sparsa::detail {
namespace {

const PreconditionerType& type_for(const MatrixProperties& found) {
  if (!found.has_one_sign()) return direct_type;
  return found.dominant() ? jacobi_type : amg_type;
}

}  // namespace

void DerivedOperator::apply(ConstView x, View y, bool adjoint) const {
  // One field's share of a residual may change by any each between applications.
  made_->calibrate(x);
  adjoint && !own_adjoint_ ? made_->apply_adjoint(x, y) : made_->apply(x, y);
}

void DerivedOperator::apply_now(ConstView x, View y) const {
  made_->reserve(1);
  apply(x, y, false);
}

const DerivedOperator& DerivedPreconditioner::add_product(const Divided& a, Storage storage) {
  DerivedOperator& each = operators_.emplace_back(a, nullptr);
  each.made_ = std::make_unique<SystemOperator>(a, std::nullopt, a.halo, storage);
  return each;
}

const DerivedOperator& DerivedPreconditioner::add_inverse(const Divided& a, const NodeSpec* node,
                                                          const NodeSetup& setup,
                                                          const std::string& what,
                                                          const AmgSettings& modes) {
  DerivedOperator& each =
      operators_.emplace_back(a, std::make_unique<Analysis>(a.device(), a.dtype, a.rows(), a.halo));
  Analysis& found = *each.found_;
  static const std::optional<LinearOperator> no_product;
  static const Hints no_hints;
  AmgSettings amg = modes;
  amg.smoother = setup.amg.smoother;
  amg.double_precision = setup.amg.double_precision;
  amg.may_promote = setup.amg.may_promote;
  amg.expects_refresh = setup.amg.expects_refresh;
  amg.halo = a.halo;
  try {
    found.run(a);
    each.node_ = node != nullptr ? *node : NodeSpec{&type_for(found)};
    require_suits(*each.node_, {a, found, false, true});
  } catch (const ValueError& error) {
    fail("in ", what, ": ", error.what());
  }
  each.own_adjoint_ =
      found.hermitian() && each.node_->profile().symmetry == Profile::Symmetry::kept;
  each.made_ = each.node_->make(
      {a, no_product, found, amg, no_hints, nullptr, setup.hierarchies, setup.loans});
  return each;
}

const Block& DerivedPreconditioner::add_work(Index rows) {
  const Divided& a = derivation.source();
  return work_.emplace_back(a.device(), a.dtype, rows, 0);
}

bool DerivedPreconditioner::follow(const Matrix& a, bool (Preconditioner::*step)(const Matrix&)) {
  derivation.refresh(a);
  bool in_place = true;
  for (const DerivedOperator& each : operators_) {
    if (each.found_) {
      const MatrixProperties before = *each.found_;
      each.found_->run(each.a_);
      if (!same_structure(before, *each.found_)) throw Outdated();
    }
    in_place = (*each.made_.*step)(each.a_) && in_place;
  }
  return in_place;
}

void DerivedPreconditioner::reserve(int columns) {
  for (const DerivedOperator& each : operators_) each.made_->reserve(columns);
  for (Block& block : work_) {
    const View old = block.view;
    if (old.cols != columns) block = Block(old.device, old.dtype, old.rows, columns);
  }
}

void DerivedPreconditioner::prepare_adjoint() {
  for (const DerivedOperator& each : operators_) {
    if (!each.own_adjoint_) each.made_->prepare_adjoint();
  }
}

bool DerivedPreconditioner::capturable() const {
  return std::ranges::all_of(operators_,
                             [](const DerivedOperator& each) { return each.made_->capturable(); });
}

}  // namespace sparsa::detail
