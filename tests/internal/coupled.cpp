// The preconditioners of coupled systems, whose rows are divided among ranks.
#include "ranks_support.hpp"

TEST_SUITE_BEGIN("ranks");

namespace coupled {
namespace {

using namespace sparsa;
using namespace support;
using mpi::Ranks;

struct Cells {
  /// Of the velocities' Laplacian and their mass, and of the pressures' stabilisation.
  double viscosity = 1;
  double friction = 0;
  double wind = 0;
  double softness = 0;
  /// Of the constraints' rows.
  double sign = 1;
};

/// Flow on a staggered grid of m x m cells, open on two sides. A cell's unknowns are u, v and p.
Model staggered(Index m, const Cells& cells) {
  Model model{3 * m * m, 3 * m * m};
  for (Index cell = 0; cell < m * m; ++cell) {
    const Index p = 3 * cell + 2;
    for (Index axis = 0; axis < 2; ++axis) {
      const Index u = 3 * cell + axis;
      model.add(u, u, 4 * cells.viscosity + cells.friction * (2 + std::sin(double(cell))));
      for (const Index step : {Index{1}, m}) {
        if (cell / step % m + 1 == m) continue;
        model.add(u, u + 3 * step, cells.wind - cells.viscosity);
        model.add(u + 3 * step, u, -cells.wind - cells.viscosity);
      }
      const Index step = axis == 0 ? 1 : m;
      model.add(u, p, -1);
      model.add(p, u, -cells.sign);
      if (cell / step % m + 1 == m) continue;
      model.add(u, p + 3 * step, 1);
      model.add(p + 3 * step, u, cells.sign);
    }
    model.add(p, p, -cells.sign * cells.softness);
  }
  return model;
}

/// The iterations, once the answer has been checked before and after an update.
Index solve_divided(const Model& model, const Cuts& cuts, Device device, SolverOptions options,
                    bool labelled = false) {
  const Csr a = model.csr();
  const Csr doubled = model.scaled(2).csr();
  const Values right = random_values(a.rows(), Dtype::float64, 1);
  const Vector b = make_vector(Reference(model).times(right), Dtype::float64);
  Vector x(a.rows(), Dtype::float64);
  Vector half(a.rows(), Dtype::float64);
  std::vector<double> labels(a.rows());
  for (Index i = 0; i < a.rows(); ++i) labels[i] = static_cast<double>(i % 3);
  options.device = device.name();
  Index iterations = 0;
  on_ranks(static_cast<int>(cuts.size()) - 1, [&](const Ranks& ranks) {
    const Share share(ranks, cuts);
    SolverOptions own = options;
    if (labelled) own.fields = Dense(share.of(ConstView(labels)));
    mpi::Solver solver(share.of(a), own);
    const Report report = solver.solve_into(share.of(b.view()), share.of(x.view()));
    CHECK(report.attempts.size() == 1);
    if (ranks.rank() == 0) iterations = report.iterations;
    solver.update(share.entries(doubled, doubled.values()));
    solver.solve_into(share.of(b.view()), share.of(half.view()));
  });
  const double allowed = 1e-6 * reference::norm(right);
  CHECK(reference::norm(reference::combine(1, values_of(x), -1, right)) < allowed);
  CHECK(reference::norm(reference::combine(2, values_of(half), -1, right)) < allowed);
  return iterations;
}

/// Dividing it, through cells and with an empty rank, costs few iterations.
void check_division(const Model& model, const SolverOptions& options, bool labelled = false) {
  on_each_device([&](Device device) {
    const Index n = model.rows;
    const Index alone = solve_divided(model, {0, n}, device, options, labelled);
    const Index divided =
        solve_divided(model, {0, 2, n / 3 + 1, n / 3 + 1, 2 * n / 3, n}, device, options, labelled);
    CHECK(alone <= 100);
    CHECK(divided <= 1.3 * double(alone) + 2);
  });
}

const SolverOptions with_schur{.method = "bicgstab", .preconditioner = "schur", .reuse = "refresh"};

}  // namespace

TEST_CASE("schur takes as many iterations on several ranks") {
  check_division(staggered(24, {}), with_schur);
  check_division(staggered(24, {.wind = 0.2}), with_schur);
  check_division(staggered(24, {.viscosity = 0.1, .friction = 1}), with_schur, true);
  check_division(staggered(24, {.softness = 0.1, .sign = -1}), with_schur);
}

TEST_CASE("schur augments, and has a border, on several ranks") {
  Model model = staggered(20, {});
  check_division(model, {.method = "gmres", .tree = Node("schur", {{"augment", 2}})});
  // A multiplier holds the sum of the pressures.
  const Index n = model.rows;
  model.rows = model.cols = n + 1;
  for (Index p = 2; p < n; p += 3) {
    model.add(n, p, 1);
    model.add(p, n, 1);
  }
  check_division(model, with_schur);
}

TEST_CASE("fields takes as many iterations on several ranks") {
  check_division(staggered(24, {.softness = -20}),
                 {.method = "cg", .tree = Node("fields", {{"form", "symmetric"}})}, true);
}

}  // namespace coupled

TEST_SUITE_END();
