#include "precond/tree/composite.hpp"

#include <algorithm>

namespace sparsa::detail {

Composite::Composite(const NodeSpec& node, const NodeSetup& setup, bool with_matrix)
    : children_(node.children.size()),
      shape_(nullptr, setup.a.dtype, setup.a.device(), setup.a.rows(), 0, 0, 1) {
  const bool hermitian = is_hermitian(setup.product, setup.analysis);
  const auto add = [&](std::unique_ptr<Preconditioner> made, bool own_adjoint) {
    auto adjoint = std::make_unique<AdjointOf>(*made, setup.a.dtype);
    parts_.push_back({std::move(made), std::move(adjoint), own_adjoint});
  };
  for (const NodeSpec& each : node.children) {
    add(each.make(setup), hermitian && each.profile().symmetry == Profile::Symmetry::kept);
  }
  if (!with_matrix) return;
  // A matrix that counts as Hermitian may differ from its adjoint by rounding or Dirichlet columns.
  add(std::make_unique<SystemOperator>(setup.a, setup.product, setup.halo()),
      setup.product && hermitian);
}

bool Composite::follow(const Matrix& a, bool (Preconditioner::*step)(const Matrix&)) {
  bool in_place = true;
  for (const Part& part : parts_) in_place = (*part.forward.*step)(a) && in_place;
  return in_place;
}

void Composite::reserve(int columns) {
  for (const Part& part : parts_) part.forward->reserve(columns);
}

void Composite::reserve(Block& block, int columns) const {
  if (block.view.cols != columns || !block.buffer) {
    block = Block(shape_.device, shape_.dtype, shape_.rows, columns);
  }
}

void Composite::calibrate(ConstView x) {
  for (const Part& part : parts_) part.forward->calibrate(x);
}

void Composite::prepare_adjoint() {
  for (const Part& part : parts_) {
    if (!part.hermitian) part.forward->prepare_adjoint();
  }
}

bool Composite::capturable() const {
  return std::ranges::all_of(parts_, [](const Part& part) { return part.forward->capturable(); });
}

Profile joint_profile(const NodeSpec& node) {
  Profile joint{.symmetry = Profile::Symmetry::kept, .definite = Profile::Definite::always};
  for (const NodeSpec& child : node.children) {
    const Profile own = child.profile();
    joint.symmetry = std::max(joint.symmetry, own.symmetry);
    if (own.definite != Profile::Definite::always) joint.definite = Profile::Definite::with_matrix;
    joint.varies = joint.varies || own.varies;
    // With the identity, M r has the units of r and not of the error.
    joint.to_scale = joint.to_scale && own.to_scale && child.type != &none_type;
    joint.multilevel = joint.multilevel || own.multilevel;
    joint.products += own.products;
    joint.launches += own.launches + 1;
    joint.setup_products += own.setup_products;
    joint.setup_launches += own.setup_launches;
    joint.slowness = std::min(joint.slowness, own.slowness);
  }
  return joint;
}

}  // namespace sparsa::detail
