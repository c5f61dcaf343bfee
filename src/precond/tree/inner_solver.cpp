// A fixed number of steps of a Krylov method, with a preconditioner of its own.
#include "krylov/fixed_solve.hpp"
#include "operator/given_operator.hpp"
#include "precond/tree/composite.hpp"

namespace sparsa::detail {
namespace {

constinit const Parameter inner_method{"method", Parameter::Kind::method};
constinit const Parameter inner_preconditioner{"preconditioner", Parameter::Kind::node};
constinit const Parameter inner_steps{
    .name = "maxiter", .kind = Parameter::Kind::integer, .standard = 4, .least = 1, .most = 10000};
constinit const Parameter inner_rtol{.name = "rtol", .kind = Parameter::Kind::real, .most = 1};

class InnerSolver final : public Composite {
 public:
  InnerSolver(const NodeSpec& node, const NodeSetup& setup)
      : Composite(node, setup, true),
        sign_(sign_for(node, setup)),
        forward_(make_solve(node, setup, false)),
        adjoint_(make_solve(node, setup, true)) {}

  void reserve(int columns) override {
    forward_.reserve(columns);
    if (has_adjoint_) adjoint_.reserve(columns);
    adjoint_reserved_ = has_adjoint_;
  }
  void calibrate(ConstView r) override {
    forward_.calibrate(r);
    if (adjoint_reserved_) adjoint_.calibrate(r);
  }
  void apply(ConstView r, View z) override { forward_.apply(r, z); }
  bool capturable() const override { return forward_.capturable(); }

  /// The same steps on the adjoint system.
  void prepare_adjoint() override {
    Composite::prepare_adjoint();
    has_adjoint_ = true;
  }
  void apply_adjoint(ConstView r, View z) override { adjoint_.apply(r, z); }

 private:
  double sign_for(const NodeSpec& node, const NodeSetup& setup) const {
    const bool unknown = setup.product && node.method->needs == MatrixKind::definite;
    return unknown ? sign_of(matrix(false), setup.a, {}) : setup.analysis.sign();
  }

  FixedSolve make_solve(const NodeSpec& node, const NodeSetup& setup, bool adjoint) const {
    const Index steps = node.settings.get(inner_steps);
    Settings settings = node.settings;
    settings.set(restart_parameter,
                 static_cast<double>(std::min(steps, settings.get(restart_parameter))));
    if (steps <= settings.get(restart_parameter)) settings.set(deflation_parameter, 0);
    // A Hermitian method runs on A itself, since A^H may differ from it in the Dirichlet columns.
    const bool flipped = adjoint && !node.method->is_hermitian();
    Operator* m = node.children.front().type == &none_type ? nullptr : &child(0, flipped);
    return {{*node.method, settings, matrix(flipped), m, sign_, reducer_of(setup.halo()), steps,
             node.settings.real(inner_rtol)},
            setup.a.device(),
            setup.a.dtype,
            setup.a.rows()};
  }

  double sign_;
  FixedSolve forward_;
  FixedSolve adjoint_;
  bool has_adjoint_ = false;
  bool adjoint_reserved_ = false;
};

Profile profile_of_solver(const NodeSpec& node) {
  Profile profile = joint_profile(node);
  if (!node.method->is_hermitian()) profile.symmetry = Profile::Symmetry::lost;
  profile.definite = Profile::Definite::with_matrix;
  profile.varies = true;
  profile.to_scale = true;
  const double products = node.settings.real(inner_steps) * node.method->products;
  profile.products = products * (profile.products + 1);
  profile.launches = products * (profile.launches + 3);
  return profile;
}

}  // namespace

extern constinit const PreconditionerType solver_type{
    .name = "solver",
    .parameters = {&inner_method, &inner_preconditioner, &inner_steps, &inner_rtol},
    .needs = PreconditionerType::Needs::nothing,
    .profile_of = profile_of_solver,
    .make = [](const NodeSpec& node, const NodeSetup& setup) -> std::unique_ptr<Preconditioner> {
      return std::make_unique<InnerSolver>(node, setup);
    }};

}  // namespace sparsa::detail
