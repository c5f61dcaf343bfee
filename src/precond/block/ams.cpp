// Hiptmair and Xu's auxiliary spaces, for the lowest edge elements: relaxation on the edges, around
// a correction by the gradients of nodal potentials and by nodal vectors.
#include <algorithm>
#include <vector>

#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "precond/amg/type.hpp"
#include "precond/block/nodal_matrix.hpp"
#include "precond/chebyshev_weight.hpp"
#include "precond/tree/composite.hpp"
#include "precond/tree/derived.hpp"
#include "precond/tree/taking.hpp"

namespace sparsa::detail {
namespace {

constinit const Parameter gradient_parameter{"gradient", Parameter::Kind::matrix};
constinit const Parameter relaxation_parameter{"relaxation", Parameter::Kind::node};
constinit const Parameter nodal_parameter{"nodal", Parameter::Kind::node};

/// The inverse roots of Chebyshev's polynomial on the eigenvalues up to 1, which is their bound
/// once the rows are divided by their norms. The time rises little with the steps, as the
/// iterations fall. A high degree would amplify eigenvalues that are far from real.
std::vector<double> edge_weights(bool hermitian, Device device) {
  const int steps = !hermitian ? 4 : device.is_cpu() ? 7 : 9;
  const double low = (hermitian ? 0.08 : 0.15) / steps;
  std::vector<double> weights(steps);
  for (int step = 0; step < steps; ++step) weights[step] = chebyshev_weight(step, steps, low, 1);
  return weights;
}

/// From the node's parameters, or else from the solver's hints.
EdgeMesh mesh_for(const NodeSpec& node, const NodeSetup& setup) {
  const Divided a{setup.a, setup.halo()};
  const Csr* gradient = node.settings.matrix(gradient_parameter);
  const Dense* given = node.settings.array(coordinates_parameter);
  if (gradient == nullptr && given == nullptr && setup.hints.gradient.pattern) {
    return {a, setup.hints.gradient, setup.hints.coordinates};
  }
  if (gradient == nullptr || (given == nullptr && setup.hints.coordinates.view.cols < 2)) {
    fail(node.label(), " needs gradient and coordinates, as options or as its own parameters");
  }
  const std::string key = node.key(gradient_parameter);
  const Block points = given != nullptr
                           ? take_points(*given, node.key(coordinates_parameter), a.device())
                           : setup.hints.coordinates;
  EdgeMesh mesh(a, take_gradient(*gradient, key, a, a.halo, points), points);
  mesh.require_no_curl(a, key);
  return mesh;
}

class AuxiliarySpaces final : public DerivedPreconditioner {
 public:
  AuxiliarySpaces(const NodeSpec& node, const NodeSetup& setup)
      : DerivedPreconditioner(setup),
        mesh_(mesh_for(node, setup)),
        weights_(edge_weights(setup.analysis.hermitian(), setup.a.device())) {
    const Divided& a = derivation.source();
    derivation.step([this, &a, hermitian = setup.analysis.hermitian()] {
      if (nodal_) return nodal_->refresh(a);
      nodal_ = std::make_unique<NodalMatrix>(mesh_, a, hermitian);
    });
    AmgSettings scalar;
    scalar.block_size = 1;
    inverse_ = &add_inverse(nodal_->matrix(), node.child(nodal_parameter), setup,
                            join("the nodal matrix of ", node.label()), scalar);
    if (const NodeSpec* stated = node.child(relaxation_parameter)) {
      relaxation_ = &add_inverse(a, stated, setup, join("the edges' matrix of ", node.label()));
      step_ = &add_work(a.rows());
    } else {
      inverse_norms_ = Buffer(a.device(), a.rows(), size_of(a.dtype));
      derivation.step([this, &a] { invert_norms(a); });
    }
    a_ = &add_product(a);
    const Pattern& near = *mesh_.near().gradient;
    left_ = &add_work(near.rows);
    nodal_r_ = &add_work(nodal_->matrix().rows());
    nodal_z_ = &add_work(near.cols * mesh_.spaces());
  }

  bool shows_null_space() const override { return nodal_->has_idle_potentials(); }

 private:
  void invert_norms(const Matrix& a) const {
    with_scalar(a.dtype, [&]<class T>(T) {
      sweep(a.device(), a.pattern->row_extent(),
            kernels::InvertEdgeNorms<T>{a.ref<T>(), inverse_norms_.as<T>()});
    });
  }

  void run(ConstView r, View z, bool adjoint) const override {
    relax(r, z, true, adjoint);
    correct(r, z, adjoint);
    relax(r, z, false, adjoint);
  }

  /// r - A z, in `left_`.
  View residual(ConstView r, ConstView z, bool adjoint) const {
    const View left = first_rows(*left_, r.rows);
    a_->apply(z, left, adjoint);
    add_blocks(r, -1, left, left);
    return left;
  }

  void relax(ConstView r, View z, bool from_zero, bool adjoint) const {
    if (relaxation_ != nullptr) {
      if (from_zero) return relaxation_->apply(r, z, adjoint);
      relaxation_->apply(residual(r, z, adjoint), *step_, adjoint);
      return add_blocks(z, 1, *step_, z);
    }
    const View az = first_rows(*left_, r.rows);
    for (const double weight : weights_) {
      if (!from_zero) a_->apply(z, az, adjoint);
      with_scalar(r.dtype, [&]<class T>(T) {
        sweep(r.device, extent_of(r),
              kernels::RelaxEdges<T>{inverse_norms_.as<T>(), adjoint,
                                     static_cast<kernels::Real<T>>(weight), elements<T>(r),
                                     from_zero ? nullptr : elements<T>(az), elements<T>(z)});
      });
      from_zero = false;
    }
  }

  /// z += P N^-1 P^T (r - A z). Taking the spaces together and not in turn costs a few iterations,
  /// and saves two products and two cycles in each.
  void correct(ConstView r, View z, bool adjoint) const {
    const EdgeMesh::Region& near = mesh_.near();
    const auto* edges = near.edges.as<kernels::Edge>();
    const Pattern& stars = mesh_.stars();
    const int spaces = mesh_.spaces();
    const auto columns = static_cast<int>(r.cols);
    const Index row_bytes = columns * size_of(r.dtype);
    residual(r, z, adjoint);
    share(near.edge_halo, left_->buffer, row_bytes);
    with_scalar(r.dtype, [&]<class T>(T) {
      sweep(r.device, {.rows = stars.rows, .columns = columns, .cost = 40},
            kernels::RestrictToVertices<T>{stars.ref(), edges, spaces,
                                           nodal_->factors<T>(false, adjoint), left_->as<T>(),
                                           nodal_r_->as<T>()});
      inverse_->apply(*nodal_r_, first_rows(*nodal_z_, nodal_r_->view.rows), adjoint);
      share(near.vertex_halo, nodal_z_->buffer, spaces * row_bytes);
      sweep(r.device, {.rows = r.rows, .columns = columns, .cost = 10},
            kernels::ProlongToEdges<T>{edges, spaces, nodal_->factors<T>(true, adjoint),
                                       nodal_z_->as<T>(), elements<T>(z)});
    });
  }

  EdgeMesh mesh_;
  std::vector<double> weights_;
  std::unique_ptr<NodalMatrix> nodal_;
  const DerivedOperator* a_ = nullptr;
  const DerivedOperator* inverse_ = nullptr;
  /// The caller's, or else the factors of Jacobi's.
  const DerivedOperator* relaxation_ = nullptr;
  Buffer inverse_norms_;
  const Block* left_ = nullptr;
  const Block* step_ = nullptr;
  const Block* nodal_r_ = nullptr;
  const Block* nodal_z_ = nullptr;
};

Profile profile_of_ams(const NodeSpec& node) {
  Profile profile = joint_profile(node);
  profile.definite = Profile::Definite::with_matrix;
  profile.complex_symmetric = std::ranges::all_of(
      node.children, [](const NodeSpec& child) { return child.profile().complex_symmetric; });
  profile.multilevel = profile.multilevel || node.child(nodal_parameter) == nullptr;
  profile.products += 20;
  profile.launches += 65;
  profile.setup_products += 150;
  profile.setup_launches += 1100;
  return profile;
}

}  // namespace

extern constinit const PreconditionerType ams_type{
    .name = "ams",
    .parameters = {&gradient_parameter, &coordinates_parameter, &relaxation_parameter,
                   &nodal_parameter},
    .needs = PreconditionerType::Needs::diagonal,
    .derives = true,
    .profile_of = profile_of_ams,
    .rank =
        [](const Situation& now) {
          const bool suits = !now.dominant && now.properties.zero_diagonal_row < 0;
          return suits && now.hints.gradient.pattern ? structure_rank : 0;
        },
    .make = [](const NodeSpec& node, const NodeSetup& setup) -> std::unique_ptr<Preconditioner> {
      return std::make_unique<AuxiliarySpaces>(node, setup);
    }};

}  // namespace sparsa::detail
