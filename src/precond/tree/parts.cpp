// Several preconditioners together: added, or each on the residual that those before it leave.
#include "precond/tree/composite.hpp"

namespace sparsa::detail {
namespace {

constinit const Parameter parts_parameter{"parts", Parameter::Kind::nodes};

class Parts final : public Composite {
 public:
  Parts(const NodeSpec& node, const NodeSetup& setup, bool in_turn)
      : Composite(node, setup, in_turn), in_turn_(in_turn) {}

  void reserve(int columns) override {
    Composite::reserve(columns);
    Composite::reserve(step_, columns);
    if (in_turn_) Composite::reserve(left_, columns);
  }

  void apply(ConstView r, View z) override { run(r, z, false); }
  void apply_adjoint(ConstView r, View z) override { run(r, z, true); }

 private:
  /// The adjoint of a product takes the adjoints in the opposite order.
  void run(ConstView r, View z, bool adjoint) const {
    const auto part = [&](std::size_t k) -> Operator& {
      return child(adjoint ? children() - 1 - k : k, adjoint);
    };
    // z = M_0 r
    part(0).apply(r, z);
    for (std::size_t k = 1; k < children(); ++k) {
      if (in_turn_) {
        // z += M_k (r - A z)
        matrix(adjoint).apply(z, left_);
        add_blocks(r, -1, left_, left_);
        part(k).apply(left_, step_);
      } else {
        // z += M_k r
        part(k).apply(r, step_);
      }
      add_blocks(z, 1, step_, z);
    }
  }

  bool in_turn_;
  Block left_;
  Block step_;
};

template <bool InTurn>
std::unique_ptr<Preconditioner> make_parts(const NodeSpec& node, const NodeSetup& setup) {
  return std::make_unique<Parts>(node, setup, InTurn);
}

Profile profile_of_product(const NodeSpec& node) {
  Profile profile = joint_profile(node);
  const std::vector<NodeSpec>& parts = node.children;
  if (!std::equal(parts.begin(), parts.end(), parts.rbegin(), same_node)) {
    profile.symmetry = Profile::Symmetry::lost;
  }
  // Two operators of the caller's cannot be told apart.
  if (!profile.to_scale && parts.size() > 1)
    profile.symmetry = std::max(profile.symmetry, Profile::Symmetry::unsure);
  const auto residuals = static_cast<double>(parts.size() - 1);
  if (residuals > 0) profile.definite = Profile::Definite::with_matrix;
  profile.products += residuals;
  profile.launches += 2 * residuals;
  return profile;
}

}  // namespace

extern constinit const PreconditionerType product_type{.name = "product",
                                                       .parameters = {&parts_parameter},
                                                       .needs = PreconditionerType::Needs::nothing,
                                                       .profile_of = profile_of_product,
                                                       .make = make_parts<true>};

extern constinit const PreconditionerType sum_type{.name = "sum",
                                                   .parameters = {&parts_parameter},
                                                   .needs = PreconditionerType::Needs::nothing,
                                                   .profile_of = joint_profile,
                                                   .make = make_parts<false>};

}  // namespace sparsa::detail
