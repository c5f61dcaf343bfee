// Products and solves whose rows are divided among ranks, and failures on one of them.
#include <atomic>
#include <numeric>
#include <random>

#include "core/poll.hpp"
#include "ranks_support.hpp"

using namespace sparsa;
using namespace support;
using mpi::Ranks;

TEST_SUITE_BEGIN("ranks");

namespace {

int ranks_of(const Cuts& cuts) { return static_cast<int>(cuts.size()) - 1; }

/// With the first and the third rank empty.
Cuts uneven_cuts(Index rows, Index step = 1) {
  return {0, 0, rows / step / 5 * step, rows / step / 5 * step, rows / step * 2 / 3 * step, rows};
}

Model model_of(const Csr& a) {
  const auto offsets = to_std_vector<Index>(a.offsets());
  Model model{a.rows(), a.cols(), {}, to_std_vector<Index>(a.columns()), values_of(a.values())};
  for (Index row = 0; row < a.rows(); ++row) model.row_indices.resize(offsets[row + 1], row);
  return model;
}

/// Diffusion in a cube of m^3 cells, of which each face conducts as `face` says. `wall` ties the
/// first layer to zero.
Model diffusion(Index m, double wall, const std::function<double(Index, Index)>& face) {
  Model model{m * m * m, m * m * m};
  for (Index i = 0; i < model.rows; ++i) {
    model.add(i, i, i < m * m ? wall : 0);
    for (const Index step : {Index{1}, m, m * m}) {
      if (i / step % m + 1 == m) continue;
      const double weight = face(i, i + step);
      for (const auto& [row, other] : {std::pair(i, i + step), {i + step, i}}) {
        model.add(row, row, weight);
        model.add(row, other, -weight);
      }
    }
  }
  return model;
}

double rough(Index i, Index j) { return std::exp(4 * std::sin(0.37 * double(i * j % 1009))); }
double uniform(Index, Index) { return 1; }

SolverOptions own_options(SolverOptions options, const Share& share, Device device) {
  options.device = device.name();
  if (auto& modes = options.near_nullspace) modes = Dense(share.of(modes->view()));
  if (auto& points = options.coordinates) points = Dense(share.of(points->view(), 3));
  if (auto* null = std::get_if<Dense>(&options.nullspace)) *null = Dense(share.of(null->view()));
  return options;
}

struct Solved {
  Report report;
  Values x;
};

/// Solves for a b in the range, and checks the answer with Eigen and that the ranks report alike.
Solved solve_divided(const Model& model, const Cuts& cuts, Device device,
                     const SolverOptions& options = {}, Dtype dtype = Dtype::float64) {
  const Csr a = model.csr(dtype);
  const Reference reference(model);
  const Vector b = make_vector(reference.times(random_values(a.rows(), dtype, 1)), dtype);
  Vector x(a.rows(), dtype);
  std::vector<Report> reports(ranks_of(cuts));
  on_ranks(ranks_of(cuts), [&](const Ranks& ranks) {
    const Share share(ranks, cuts);
    mpi::Solver solver(share.of(a), own_options(options, share, device));
    reports[ranks.rank()] = solver.solve_into(share.of(b.view()), share.of(x.view()));
  });
  for (const Report& report : reports) {
    CHECK(report.history == reports[0].history);
    CHECK(report.rationale == reports[0].rationale);
  }
  const double residual = reference.residual(values_of(b), values_of(x));
  CHECK(residual <= (support::is_single(dtype) ? 2e-5 : 1e-8));
  if (!support::is_single(dtype)) CHECK(std::abs(reports[0].residual - residual) <= 1e-14);
  return {reports[0], values_of(x)};
}

/// That dividing it costs multigrid few iterations and leaves it its levels.
void check_multigrid(const Model& model, const Cuts& cuts, Device device, const char* method,
                     SolverOptions options = {}) {
  options.preconditioner = "amg";
  const Report alone = solve_divided(model, {0, model.rows}, device, options).report;
  const Report divided = solve_divided(model, cuts, device, options).report;
  CHECK(divided.iterations <= 1.3 * double(alone.iterations) + 2);
  CHECK(divided.hierarchy.operator_complexity <= 1.1 * alone.hierarchy.operator_complexity);
  CHECK(divided.attempts.size() == 1);
  const auto& levels = divided.hierarchy.levels;
  REQUIRE(levels.size() >= 2);
  CHECK(levels.front().rows == model.rows);
  CHECK(levels.front().method == method);
  CHECK(levels.back().method == "dense");
}

}  // namespace

TEST_CASE("a product is right for any division") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = random_matrix(90, 90, 500, dtype, 1);
    const Csr a = model.csr(dtype);
    for (const Cuts& cuts : {Cuts{0, 90}, Cuts{0, 89, 90}, uneven_cuts(90)}) {
      const Index columns = cuts.size() == 3 ? 35 : 1;
      const Dense x = make_dense(90, columns, random_values(90 * columns, dtype, 2), dtype, device);
      Dense y(90, columns, dtype);
      const auto multiply = [&](const Ranks& ranks) {
        const Share share(ranks, cuts);
        const mpi::Matrix part = share.of(a, device);
        CHECK(part.first_row() == share.first);
        part.multiply(share.of(x.view()), share.of(y.view()));
      };
      on_ranks(ranks_of(cuts), multiply, is_complex(dtype) ? device : Device());
      CHECK_CLOSE(y, reference::product(90, 90, columns, Reference(model).dense(), values_of(x)));
    }
  });
}

TEST_CASE("rows may be unsorted, repeat columns and count from 1, and so may later values") {
  on_each_device([](Device device) {
    on_ranks(2, [&](const Ranks& ranks) {
      // [[4, -1], [-1, 4]], and then twice that.
      const Index own = ranks.rank() + 1;
      const std::vector<Index> columns{own, 3 - own, own};
      const mpi::Matrix a(ranks, 1, 2, std::vector{1.0, -1.0, 3.0}, columns, std::vector{1, 4}, 1,
                          device);
      mpi::Solver solver(a, {.device = device.name()});
      CHECK_CLOSE(solver.solve({own == 1 ? 2.0 : 7.0}), {double(own)}, 1e-7);
      solver.update(std::vector{3.0, -2.0, 5.0});
      CHECK_CLOSE(solver.solve({own == 1 ? 2.0 : 7.0}), {double(own) / 2}, 1e-7);
    });
  });
}

TEST_CASE("a product sends only what the neighbours read") {
  const Csr a = poisson(12).csr();
  on_ranks(4, [&](const Ranks& ranks) {
    const mpi::Matrix part = Share(ranks, even_cuts(144, 4)).of(a);
    const mpi::Traffic before = ranks.traffic();
    Vector x(36);
    part.multiply(x, x);
    const Index neighbours = ranks.rank() % 3 == 0 ? 1 : 2;
    CHECK(ranks.traffic().messages - before.messages == neighbours);
    CHECK(ranks.traffic().bytes - before.bytes == neighbours * 12 * 8);
  });
}

TEST_CASE("each method and preconditioner works across ranks") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = random_definite(150, dtype, 3);
    for (const auto& [method, preconditioner] : {std::pair("cg", "ic"),
                                                 {"cg", "amg"},
                                                 {"cg", "chebyshev"},
                                                 {"minres", "auto"},
                                                 {"bicgstab", "block_jacobi"},
                                                 {"gmres", "ilu"},
                                                 {"gmres", "jacobi"}}) {
      INFO(method, " ", preconditioner);
      solve_divided(model, uneven_cuts(150), device,
                    {.method = method, .preconditioner = preconditioner}, dtype);
    }
  });
}

TEST_CASE("cg takes the steps of one device, with two reductions in each") {
  const Model model = poisson(20);
  const SolverOptions jacobi{.preconditioner = "jacobi"};
  const auto alone = solve_divided(model, {0, 400}, {}, jacobi).report.history;
  CHECK_CLOSE(ConstView(solve_divided(model, even_cuts(400, 3), {}, jacobi).report.history),
              Values(alone.begin(), alone.end()), 1e-9);

  on_ranks(2, [&](const Ranks& ranks) {
    const mpi::Matrix a = Share(ranks, even_cuts(400, 2)).of(model.csr());
    const auto reductions = [&](Index iterations) {
      mpi::Solver solver(a, {.device = "cpu", .rtol = 0, .maxiter = iterations});
      const Index before = ranks.traffic().reductions;
      CHECK_ERROR(ConvergenceError, solver.solve(Vector::ones(200)), "maxiter");
      CHECK(solver.report().preconditioner == "amg");
      return ranks.traffic().reductions - before;
    };
    // Both end in the same batch.
    CHECK(reductions(6) - reductions(5) == 2);
  });
}

TEST_CASE("multigrid keeps its pace across ranks") {
  on_each_device([](Device device) {
    // Its second level moves to two ranks, and its third to one.
    check_multigrid(diffusion(27, 1, uniform), even_cuts(19683, 16), device, "aggregation");
    check_multigrid(diffusion(16, 1, rough), uneven_cuts(4096), device, "classical");
    check_multigrid(model_of(gallery::convection({14, 14, 14}, 1)), even_cuts(2744, 3), device,
                    "aggregation");

    const gallery::Elasticity beam = gallery::elasticity({16, 4, 4});
    const Cuts nodes = uneven_cuts(beam.matrix.rows(), 3);
    check_multigrid(model_of(beam.matrix), nodes, device, "aggregation",
                    {.coordinates = beam.coordinates});
    check_multigrid(model_of(beam.matrix), nodes, device, "aggregation");
  });
}

TEST_CASE("multigrid keeps its pace across ranks in any units") {
  const auto unit = [](Index i) { return std::pow(1e2, std::sin(1.7 * double(i * i % 997))); };
  Model flow = diffusion(14, 1, rough);
  for (Index i = 14; i < flow.rows; ++i) {
    flow.add(i, i, 1);
    flow.add(i, i - 14, -1);
  }
  const std::array models{diffusion(14, 1, rough), flow, diffusion(14, 1, uniform),
                          model_of(gallery::elasticity({10, 5, 5}).matrix)};
  on_each_device([&](Device device) {
    for (std::size_t which = 0; which < models.size(); ++which) {
      const Model& plain = models.at(which);
      const SolverOptions options{.method = "bicgstab", .preconditioner = "amg"};
      const Index pace = solve_divided(plain, {0, plain.rows}, device, options).report.iterations;
      // The rows alone; and for even coefficients the unknowns too, alike and then otherwise.
      for (const Index shift : {-1, 0, 1}) {
        if (shift >= 0 && which != 2) continue;
        CAPTURE(which);
        CAPTURE(shift);
        Model model = plain;
        for (std::size_t k = 0; k < model.values.size(); ++k) {
          model.values[k] *=
              unit(model.row_indices[k]) * (shift < 0 ? 1 : unit(model.col_indices[k] + shift));
        }
        const Report report = solve_divided(model, uneven_cuts(model.rows), device, options).report;
        CHECK(report.iterations <= 2 * pace + 2);
      }
    }
  });
}

TEST_CASE("cpr keeps its pace across ranks, even where they cut its nodes") {
  // Two phases share a pressure, and one displaces the other along the first axis.
  const Model pressure = diffusion(14, 1, rough);
  Model model{2 * pressure.rows, 2 * pressure.rows};
  for (const Index phase : {0, 1}) {
    const double sign = phase == 0 ? 1 : -0.5;
    for (std::size_t k = 0; k < pressure.values.size(); ++k) {
      model.add(2 * pressure.row_indices[k] + phase, 2 * pressure.col_indices[k] + 1,
                pressure.values[k]);
    }
    for (Index i = 0; i < pressure.rows; ++i) {
      model.add(2 * i + phase, 2 * i, 40 * sign);
      if (i >= 196) model.add(2 * i + phase, 2 * (i - 196), -20 * sign);
    }
  }
  on_each_device([&](Device device) {
    const Report alone = solve_divided(model, {0, model.rows}, device).report;
    CHECK(alone.preconditioner == "cpr");
    for (const Cuts& cuts : {even_cuts(model.rows, 7), Cuts{0, 0, 1001, 1002, 3333, model.rows}}) {
      const Report divided = solve_divided(model, cuts, device).report;
      CHECK(divided.preconditioner == "cpr");
      CHECK(divided.iterations <= 1.3 * double(alone.iterations) + 2);
      solve_divided(model, cuts, device, {.preconditioner = "ilu", .block_size = 2});
      solve_divided(model, cuts, device, {.preconditioner = "ilut"});
    }
  });
}

TEST_CASE("multigrid works across ranks in each type, and where one rank has all the rows") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    // Phases on the unknowns keep it Hermitian, but take the vector of ones out of its modes.
    Model model = diffusion(10, 1, uniform);
    for (std::size_t k = 0; k < model.values.size() && is_complex(dtype); ++k) {
      model.values[k] *= std::polar(1.0, 0.1 * double(model.row_indices[k] - model.col_indices[k]));
    }
    const Report alone = solve_divided(model, {0, 0, 1000}, device, {}, dtype).report;
    const Report divided = solve_divided(model, uneven_cuts(1000), device, {}, dtype).report;
    CHECK(divided.preconditioner == "amg");
    CHECK(divided.iterations <= alone.iterations + 2);
  });
}

TEST_CASE("auto turns from what fails on all ranks at once") {
  // Too large for multigrid's dense level, with which CG may converge at once.
  Model shifted = poisson(40);
  for (Index row = 0; row < 1600; ++row) shifted.add(row, row, -1.01);
  on_each_device([&](Device device) {
    const Report report = solve_divided(shifted, uneven_cuts(1600), device).report;
    CHECK(report.attempts.front().method == "cg");
    // On a GPU, so small a factorisation costs more in launches than iterating does.
    CHECK(report.method == (device.is_cpu() ? "direct" : "minres"));
    const SolverOptions stated{.preconditioner = "jacobi"};
    CHECK(solve_divided(shifted, uneven_cuts(1600), device, stated).report.method == "minres");
  });
}

TEST_CASE("the direct solver takes a divided matrix, blocks and new values") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    // The diagonal is zero, and so is that of each rank's block.
    const auto cyclic = [&](int seed) {
      Model model = random_definite(90, dtype, 3);
      const Values scales = random_values(90, dtype, seed);
      for (std::size_t k = 0; k < model.values.size(); ++k) {
        model.col_indices[k] = (model.col_indices[k] + 45) % 90;
        model.values[k] *= 3.0 + scales[model.row_indices[k]];
      }
      return model;
    };
    const std::array models{cyclic(1), cyclic(2)};
    const std::array matrices{models[0].csr(dtype), models[1].csr(dtype)};
    const Dense exact = make_dense(90, 3, random_values(270, dtype, 4), dtype);
    const std::array b{matrices[0] * exact, matrices[1] * exact};
    for (const Cuts& cuts : {Cuts{0, 90}, even_cuts(90, 3), uneven_cuts(90), Cuts{0, 90, 90}}) {
      std::array x{Dense(90, 3, dtype), Dense(90, 3, dtype)};
      on_ranks(ranks_of(cuts), [&](const Ranks& ranks) {
        const Share share(ranks, cuts);
        mpi::Solver solver(share.of(matrices[0]), {.method = "direct", .device = device.name()});
        solver.solve_into(share.of(b[0].view()), share.of(x[0].view()));
        solver.update(share.entries(matrices[1], matrices[1].values()));
        const Report report = solver.solve_into(share.of(b[1].view()), share.of(x[1].view()));
        CHECK(report.method == "direct");
        CHECK(report.preconditioner == "none");
        CHECK(report.iterations <= 3);
      });
      for (const Dense& each : x)
        CHECK_CLOSE(each, values_of(exact), support::is_single(dtype) ? 1e-4 : 1e-12);
    }
  });
}

TEST_CASE("the direct solver finds a singular matrix singular on all ranks") {
  // The last row repeats the first.
  Model model{30, 30};
  for (Index row = 0; row < 30; ++row) {
    model.add(row, row % 29, 3);
    model.add(row, row % 29 + 1, 1);
  }
  on_each_device([&](Device device) {
    solve_divided(model, uneven_cuts(30), device, {.method = "direct"});
    on_ranks(3, [&](const Ranks& ranks) {
      mpi::Solver solver(Share(ranks, even_cuts(30, 3)).of(model.csr()),
                         {.method = "direct", .device = device.name()});
      Vector b(10);
      if (ranks.rank() == 2) b.span<double>()[9] = 1;
      CHECK_ERROR(ConvergenceError, solver.solve(b), "inconsistent", "singular");
      CHECK_NOTHROW(solver.solve(Vector::ones(10)));
    });
  });
}

TEST_CASE("auto ends at the direct solver across ranks") {
  // No Krylov method gains on a cyclic shift before its last step.
  Model shift{1500, 1500};
  for (Index row = 0; row < 1500; ++row) shift.add(row, (row + 1) % 1500, 1);
  on_each_device([&](Device device) {
    const auto [report, x] = solve_divided(shift, uneven_cuts(1500), device);
    CHECK(report.attempts.front().method != "direct");
    CHECK(report.method == "direct");
    CHECK_CLOSE(x, random_values(1500, Dtype::float64, 1), 1e-14);
    // A stated method gets the factors of the whole matrix, and not of each rank's block.
    const Report stated =
        solve_divided(shift, uneven_cuts(1500), device, {.method = "gmres"}).report;
    CHECK(stated.preconditioner == "direct");
    CHECK(stated.attempts.back().iterations <= 2);
  });
}

TEST_CASE("schwarz takes the steps across ranks that it takes on as many subdomains") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    Model model = poisson(24);
    for (const char* method : {"cg", "gmres"}) {
      for (const int overlap : {0, 1, 3}) {
        INFO(std::string(method), " ", overlap);
        const auto solve = [&](const Cuts& cuts, int each) {
          const Node tree("schwarz", {{"overlap", overlap}, {"subdomains", each}});
          return solve_divided(model, cuts, device, {.method = method, .tree = tree}, dtype).report;
        };
        const Report alone = solve({0, 576}, 12);
        const Report divided = solve({0, 96, 96, 192, 288, 384, 480, 576}, 2);
        for (int step = 1; step < 6; ++step) {
          CHECK(divided.history[step] ==
                doctest::Approx(alone.history[step]).scale(0).epsilon(1e-3));
        }
      }
      model.add(300, 5, -0.01);
    }
  });
}

TEST_CASE("schwarz solves a saddle point whose ranks' own blocks are zeros, and follows updates") {
  on_each_device([](Device device) {
    const Model state = poisson(12);
    Model model{432, 432};
    const auto constrain = [&](Index row, Index column, Scalar value) {
      model.add(288 + row, column, value);
      model.add(column, 288 + row, value);
    };
    for (std::size_t k = 0; k < state.values.size(); ++k) {
      constrain(state.row_indices[k], state.col_indices[k], state.values[k]);
    }
    for (Index i = 0; i < 144; ++i) constrain(i, 144 + i, -0.1);
    for (Index i = 0; i < 288; ++i) model.add(i, i, 1);
    const Values x = random_values(864, Dtype::float64, 1);
    const Csr a = model.csr();
    const Csr halved = model.scaled(0.5).csr();
    const Dense b = a * make_dense(432, 2, x, Dtype::float64);
    Dense found(432, 2);
    const Cuts cuts = even_cuts(432, 6);
    on_ranks(6, [&](const Ranks& ranks) {
      const Share share(ranks, cuts);
      mpi::Solver solver(share.of(a), {.preconditioner = "schwarz", .device = device.name()});
      solver.update(share.entries(halved, halved.values()));
      CHECK(solver.solve_into(share.of(b.view()), share.of(found.view())).iterations < 200);
    });
    CHECK_CLOSE(values_of(found), reference::combine(2, x, 0, x), 1e-6);
  });
}

TEST_CASE("no rank need have a row") {
  on_ranks(2, [](const Ranks& ranks) {
    for (const char* method : {"auto", "direct"}) {
      mpi::Solver solver(Share(ranks, {0, 0, 0}).of(Csr()), {.method = method});
      CHECK(solver.solve(Vector()).size() == 0);
      CHECK(solver.report().converged);
    }
  });
}

TEST_CASE("multigrid bears unknowns that are numbered at random") {
  Model model = diffusion(12, 1, uniform);
  std::vector<Index> order(model.rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937(1));
  for (auto* indices : {&model.row_indices, &model.col_indices}) {
    for (Index& index : *indices) index = order[index];
  }
  on_each_device([&](Device device) {
    check_multigrid(model, even_cuts(model.rows, 4), device, "aggregation");
  });
}

TEST_CASE("multigrid takes nodes whose ghosts are only partly read, and given modes") {
  // Two unknowns to a node, of which only the first is tied to other nodes.
  const Model grid = poisson(32);
  Model model{2048, 2048};
  for (std::size_t k = 0; k < grid.values.size(); ++k) {
    model.add(2 * grid.row_indices[k], 2 * grid.col_indices[k], grid.values[k]);
  }
  for (Index row = 0; row < 2048; ++row) {
    model.add(row, row, 1);
    model.add(row, row ^ 1, -1);
  }
  Values modes;
  for (Index row = 0; row < 2048; ++row) modes.insert(modes.end(), {1, double(row / 2 % 32)});
  on_each_device([&](Device device) {
    const SolverOptions options{.near_nullspace = make_dense(2048, 2, modes), .block_size = 2};
    check_multigrid(model, even_cuts(2048, 3, 2), device, "aggregation", options);
  });
}

TEST_CASE("null spaces are found part by part, across ranks") {
  on_each_device([](Device device) {
    // A wall of stored zeros cuts the cube in two, and each half lies on all ranks that have rows.
    const Model model =
        diffusion(12, 0, [](Index i, Index j) { return i % 12 == 4 && j == i + 1 ? 0 : 1; });
    for (const SolverOptions& options :
         {SolverOptions{}, {.nullspace = Dense(Vector::ones(1728))}}) {
      const auto [report, x] = solve_divided(model, uneven_cuts(1728), device, options);
      CHECK(report.iterations < 20);
      std::array<Scalar, 2> sums;
      for (Index i = 0; i < 1728; ++i) sums.at(i % 12 <= 4 ? 0 : 1) += x[i];
      CHECK(std::abs(sums[0]) + std::abs(sums[1]) < 1e-9);
    }
    on_ranks(3, [&](const Ranks& ranks) {
      mpi::Solver solver(Share(ranks, even_cuts(30, 3)).of(neumann(30).csr()),
                         {.device = device.name()});
      Vector b(10);
      if (ranks.rank() == 2) b.span<double>()[0] = 1;
      // 1 / sqrt(30)
      CHECK_ERROR(ConvergenceError, solver.solve(b), "inconsistent", "fraction 0.18");
    });
  });
}

TEST_CASE("symmetry, Dirichlet rows and penalty rows are judged over all ranks") {
  on_each_device([](Device device) {
    const Cuts cuts = even_cuts(400, 4);
    const auto with = [](Index row, Index column, double more) {
      Model model = poisson(20);
      model.add(row, column, more);
      return model;
    };
    CHECK(solve_divided(with(299, 319, 1e-15), cuts, device).report.method == "cg");
    CHECK(solve_divided(with(299, 319, 0.5), cuts, device).report.method == "bicgstab");
    on_ranks(4, [&](const Ranks& ranks) {
      const mpi::Matrix a = Share(ranks, cuts).of(with(299, 319, 0.5).csr(), device);
      CHECK_ERROR(ValueError, mpi::Solver(a, {.method = "cg"}), "not symmetric",
                  "row 299, column 319");
    });

    Model pinned = poisson(20);
    for (std::size_t k = 0; k < pinned.values.size(); ++k) {
      if (pinned.row_indices[k] == 105 && pinned.col_indices[k] != 105) pinned.values[k] = 0;
    }
    CHECK(solve_divided(pinned, cuts, device).report.method == "cg");
    CHECK_CLOSE(solve_divided(with(399, 399, 1e20), cuts, device).x,
                random_values(400, Dtype::float64, 1), 1e-3);
  });
}

TEST_CASE("complex symmetry is judged over all ranks, and multigrid keeps it") {
  on_each_device([](Device device) {
    const auto with = [](Scalar above, Scalar below, double frequency) {
      Model model = poisson(40);
      for (Index i = 0; i < 1600; i += 3) model.add(i, i, Scalar(0, frequency));
      model.add(1199, 1239, above);
      model.add(1239, 1199, below);
      return model;
    };
    const auto solve = [&](const Model& model, const Cuts& cuts, const char* method = "auto") {
      return solve_divided(model, cuts, device, {.method = method}, Dtype::complex128).report;
    };
    const Cuts cuts = even_cuts(1600, 4);
    const Scalar i(0, 0.1);
    for (const double frequency : {0.01, 30.0}) {
      const Report alone = solve(with(i, i, frequency), {0, 1600});
      const Report divided = solve(with(i, i + 1e-16, frequency), uneven_cuts(1600));
      CHECK(divided.method == "cocg");
      CHECK(divided.preconditioner == "amg");
      CHECK(divided.iterations <= 1.3 * double(alone.iterations) + 2);
    }
    CHECK(solve(with(i, 0, 0.01), cuts).method == "bicgstab");
    CHECK(solve(with(0, 0, 0), cuts, "cocg").converged);
    on_ranks(4, [&](const Ranks& ranks) {
      const mpi::Matrix a = Share(ranks, cuts).of(with(i, -i, 0).csr(Dtype::complex128), device);
      CHECK_ERROR(ValueError, mpi::Solver(a, {.method = "cocg"}), "Hermitian", "transpose");
    });
  });
}

TEST_CASE("an update keeps, refreshes or rebuilds on all ranks, for blocks of right-hand sides") {
  on_each_device([](Device device) {
    const Csr a = diffusion(12, 1, uniform).csr();
    const Model later = diffusion(12, 2, [](Index i, Index) { return i < 900 ? 1 : 1.3; });
    const Csr next = later.csr();
    const Dense b = make_dense(1728, 3, random_values(3 * 1728, Dtype::float64, 4));
    for (const char* reuse : {"keep", "refresh", "rebuild", "auto"}) {
      Dense x(1728, 3);
      on_ranks(
          5,
          [&](const Ranks& ranks) {
            const Share share(ranks, uneven_cuts(1728));
            mpi::Solver solver(share.of(a), {.device = device.name(), .reuse = reuse});
            solver.solve_into(share.of(b.view()), share.of(x.view()));
            solver.update(share.entries(next, next.values()));
            const Report report =
                solver.solve_into(share.of(b.view()), share.of(x.view()), share.of(x.view()));
            CHECK(report.iterations < 25);
            if (reuse != std::string("auto")) CHECK(report.reuse == reuse);
          },
          device);
      CHECK(Reference(later).residual(values_of(b.view().columns(2)),
                                      values_of(x.view().columns(2))) <= 1e-8);
    }
  });
}

TEST_CASE("bad input on one rank is the same error on all, and loses nothing") {
  const Csr whole = poisson(12).csr();
  on_ranks(3, [&](const Ranks& ranks) {
    const bool odd = ranks.rank() == 1;
    const auto make = [&](Index cols, Index column) {
      return mpi::Matrix(ranks, 1, cols, std::vector{1.0}, std::vector{column}, std::vector{0, 1});
    };
    CHECK_ERROR(ValueError, make(3, odd ? Index{1} << 40 : 0),
                "rank 1: columns[0] is 1099511627776");
    CHECK_ERROR(ValueError, make(odd ? 4 : 3, 0), "rank 1: the number of columns is 4 here but 3");
    CHECK_THROWS_WITH(make(4, 0),
                      "the matrix must be square, but the ranks have 3 rows in all and 4 columns");

    const Share share(ranks, even_cuts(144, 3));
    const mpi::Matrix a = share.of(whole);
    CHECK_ERROR(ValueError, mpi::Solver(a, {.rtol = odd ? 1e-3 : 1e-4}), "rank 1: the option rtol");

    mpi::Solver solver(a, {.device = "cpu"});
    Vector b = Vector::ones(48);
    const Vector x = solver.solve(b);
    CHECK_ERROR(ValueError, solver.solve(Vector(odd ? 47 : 48)), "rank 1: b has 47 rows");
    CHECK_ERROR(TypeError, solver.solve(Vector(48, odd ? Dtype::complex64 : Dtype::float64)),
                "rank 1: b");
    Vector values(share.entries(whole, whole.values()));
    CHECK_ERROR(ValueError, odd ? solver.update(values) : void(solver.solve(b)),
                "rank 1: the call is to update");
    for (double& value : values.span<double>()) value *= 2;
    if (odd) values.span<double>()[0] = b.span<double>()[5] = NAN;
    CHECK_ERROR(ValueError, solver.solve(b), "rank 1: b has a value that is not finite, at row 5");
    CHECK_ERROR(ValueError, solver.update(values), "rank 1: ", "row 48, column 36");
    CHECK(same_bits(solver.solve(Vector::ones(48)), x));

    CHECK_ERROR(FileError, ranks.together([&] {
      if (odd) throw FileError("no such file", ENOENT);
      solver.solve(Vector::ones(48));
    }),
                "rank 1: no such file");
    CHECK(same_bits(solver.solve(Vector::ones(48)), x));
  });
}

TEST_CASE("one rank's callback or time limit ends the solve on all") {
  const Csr whole = poisson(12).csr();
  on_ranks(3, [&](const Ranks& ranks) {
    const bool last = ranks.rank() == 2;
    const mpi::Matrix a = Share(ranks, even_cuts(144, 3)).of(whole);
    const Vector b = Vector::ones(48);
    std::function<bool()> answer = [&] { return !last; };
    mpi::Solver solver(a, {.device = "cpu", .callback = [&](const Progress&) { return answer(); }});
    CHECK_ERROR(ConvergenceError, solver.solve(b), "cancelled");
    answer = [&] { return last ? throw std::out_of_range("enough") : true; };
    if (last) {
      CHECK_ERROR(std::out_of_range, solver.solve(b), "enough");
    } else {
      CHECK_ERROR(Error, solver.solve(b), "rank 2: enough");
    }
    answer = [] { return true; };
    CHECK_NOTHROW(solver.solve(b));
    CHECK_ERROR(ConvergenceError, mpi::Solver(a, {.time_limit = last ? 0 : 1e9}).solve(b),
                "time_limit");
  });
}

TEST_CASE("a failure at any point of one rank's work reaches all, and leaves the solver usable") {
  struct Countdown : detail::Supervisor {
    Index left;
  };
  const Csr whole = diffusion(8, 0, rough).csr();
  const Vector b = whole * make_vector(random_values(512, Dtype::float64, 5));
  std::atomic<int> failures = 0;
  std::string method;
  SUBCASE("of an iteration") { method = "auto"; }
  SUBCASE("of the direct solver") { method = "direct"; }
  on_ranks(3, [&](const Ranks& ranks) {
    const Share share(ranks, even_cuts(512, 3));
    const Vector own(share.of(b.view()));
    const SolverOptions options{.method = method, .device = "cpu", .reuse = "rebuild"};
    mpi::Solver solver(share.of(whole), options);
    const Vector x = solver.solve(own);
    for (Index polls = 0;; polls += (method == "auto" ? 13 : 1) + polls / 16) {
      Countdown countdown{{[](detail::Supervisor& self) {
                            if (static_cast<Countdown&>(self).left-- == 0)
                              throw MemoryError("it is full");
                          }},
                          polls};
      const Index failing = polls % 3;
      if (ranks.rank() == failing) detail::exchange_supervisor(&countdown);
      std::string message;
      try {
        ranks.together([&] {
          solver.update(share.entries(whole, whole.values()));
          solver.solve(own);
        });
      } catch (const MemoryError& error) {
        message = error.what();
      }
      detail::exchange_supervisor(nullptr);
      CHECK(same_bits(solver.solve(own), x));
      if (message.empty()) break;
      CHECK(message.starts_with("rank " + std::to_string(failing) + ": "));
      ++failures;
    }
  });
  CHECK(failures > 3 * (method == "auto" ? 20 : 5));
}
