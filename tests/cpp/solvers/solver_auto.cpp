// What auto chooses, and how it moves on.
#include "cpp/exact_residual.hpp"
#include "solver_models.hpp"

TEST_SUITE_BEGIN("solver");

namespace {

/// Solves for a random answer, and checks the residual and that the attempts add up.
Report solved(Solver& solver, const Model& model, int seed = 1) {
  const Reference reference(model);
  const Values b = reference.times(random_values(model.rows, solver.dtype(), seed));
  CHECK(reference.residual(b, values_of(solver.solve(make_vector(b, solver.dtype())))) <= 1.001e-8);
  Report report = solver.report();
  REQUIRE(!report.attempts.empty());
  Index iterations = 0;
  double seconds = 0;
  for (const Attempt& attempt : report.attempts) {
    iterations += attempt.iterations;
    seconds += attempt.seconds;
    CHECK((attempt.reason == "tolerance") == (&attempt == &report.attempts.back()));
  }
  CHECK(iterations == report.iterations);
  CHECK(seconds <= report.solve_seconds);
  CHECK(report.attempts.back().method == report.method);
  CHECK(report.attempts.back().residual == report.residual);
  return report;
}

bool mentions(const std::string& text, const char* word) { return text.find(word) != text.npos; }

}  // namespace

TEST_CASE("the first choice follows from the matrix, and the report says why") {
  on_each_device([](Device device) {
    // No entry has a mirror image, so it is no saddle point.
    Model mixed = banded(1600, 1600, {-40, 0, 1}, {-1, 2, -1});
    mixed.add(7, 7, -10);
    const auto check = [&](const Model& model, const std::string& choice, const char* word) {
      // A setting of multigrid's keeps the prices out of it.
      Solver solver(model.csr(), {.device = device.name(), .block_size = 1});
      CHECK(solver.report().method + " " + solver.report().preconditioner == choice);
      CHECK_MESSAGE(mentions(solver.report().rationale, word), solver.report().rationale);
      CHECK(solver.report().attempts.empty());
      solved(solver, model);
    };
    check(poisson(30), "direct none", "900 rows");
    check(from_rows(2, 2, {0, 1, -1, 0}), "direct none", "2 rows");
    check(shifted(poisson(30), 4), "cg jacobi", "dominates");
    check(poisson(40), "cg amg", "one sign");
    check(convection(40, 1), "bicgstab amg", "not symmetric");
    check(mixed, "bicgstab ilu", "both signs");
    check(saddle_point(40), "bicgstab schur", "a zero");
    check(cyclic_shift(2000), "bicgstab none", "a zero");
  });
}

TEST_CASE("auto leaves what fails, and later solves and updates start from what worked") {
  on_each_device([](Device device) {
    for (const Model& model : {central_convection(40), shifted(poisson(40), -1.01)}) {
      // A setting of multigrid's keeps the factors from coming first.
      Solver solver(model.csr(), {.device = device.name(), .block_size = 1});
      const Report first = solved(solver, model);
      CHECK(first.attempts.front().preconditioner == "amg");
      CHECK(first.preconditioner != "amg");
      CHECK(mentions(first.rationale, "took over"));
      CHECK(first.iterations < 2000);

      const Report second = solved(solver, model);
      CHECK(second.attempts.front().method == first.method);
      CHECK(second.attempts.front().preconditioner == first.preconditioner);
      solver.update(model.scaled(3).csr());
      const Report third = solved(solver, model.scaled(3));
      CHECK(third.attempts.front().method == second.method);
      CHECK(third.attempts.front().preconditioner == second.preconditioner);
    }
  });
}

TEST_CASE("multigrid gets one attempt at a matrix that is plainly indefinite") {
  const Model model = shifted(poisson(40), -1.01);
  on_each_device([&](Device device) {
    Solver solver(model.csr(), {.device = device.name(), .block_size = 1});
    const Report report = solved(solver, model);
    CHECK(report.attempts.front().reason == "indefinite");
    CHECK(report.attempts.at(1).method != "cg");
  });
}

TEST_CASE("a slow run is left early for the direct solver") {
  // Fourth differences, on which every iteration is slow and a factorisation fills nothing in.
  const Model beam = banded(3000, 3000, {-2, -1, 0, 1, 2}, {1, -4, 6 + 1e-7, -4, 1});
  on_each_device([&](Device device) {
    Solver solver(beam.csr(), {.device = device.name()});
    solver.solve(Vector::ones(3000));
    const Report report = solver.report();
    CHECK(report.attempts.front().reason == "slow");
    CHECK(report.method == "direct");
    CHECK(report.iterations < 100);
  });
}

TEST_CASE("a stated method or preconditioner stays, whatever else changes") {
  const Model model = central_convection(40);
  const Model indefinite = shifted(poisson(40), -1.01);
  on_each_device([&](Device device) {
    Solver by_method(model.csr(), {.method = "bicgstab", .device = device.name()});
    const Report first = solved(by_method, model);
    CHECK(first.preconditioner != "amg");
    for (const Attempt& attempt : first.attempts) CHECK(attempt.method == "bicgstab");

    Solver by_preconditioner(indefinite.csr(),
                             {.preconditioner = "jacobi", .device = device.name()});
    const Report second = solved(by_preconditioner, indefinite);
    CHECK(second.attempts.front().reason == "indefinite");
    CHECK(second.method == "minres");
    for (const Attempt& attempt : second.attempts) CHECK(attempt.preconditioner == "jacobi");

    Solver both(indefinite.csr(),
                {.method = "cg", .preconditioner = "jacobi", .device = device.name()});
    const auto error = failure_of([&] { both.solve(Vector::ones(1600)); });
    CHECK(error.report().attempts.size() == 1);
    CHECK_ERROR(ConvergenceError, throw error, "indefinite", "minres");
  });
}

TEST_CASE("the units of the rows and unknowns cost few iterations") {
  const auto wild = [](Index i) { return std::pow(10.0, static_cast<double>(i * 7 % 13) - 6); };
  const auto unit = [](Index) { return 1.0; };
  on_each_device([&](Device device) {
    const auto iterations = [&](const Model& model, const char* method, const char* name) {
      Solver solver(model.csr(),
                    {.method = method, .preconditioner = name, .device = device.name()});
      return solved(solver, model).iterations;
    };
    const Model saddle = saddle_point(20);
    CHECK(iterations(rescaled(saddle, wild, wild), "minres", "auto") <=
          6 * iterations(saddle, "minres", "auto"));
    const Model flow = convection(20, 1);
    for (const char* method : {"gmres", "bicgstab"}) {
      CHECK(iterations(rescaled(flow, wild, unit), method, "jacobi") <=
            2 * iterations(flow, method, "jacobi"));
    }
  });
}

TEST_CASE("penalty rows of any weight hide nothing from any method") {
  const Model plain = convection(40, 1);
  const Values answer = random_values(1600, Dtype::float64, 1);
  on_each_device([&](Device device) {
    for (double penalty : {1e12, 1e30}) {
      Model model = plain;
      for (Index row = 0; row < 40; ++row) model.add(row, row, penalty);
      for (const std::string method : {"auto", "gmres", "direct"}) {
        INFO(method, ", ", penalty);
        Solver solver(model.csr(), {.method = method, .device = device.name()});
        CHECK_CLOSE(solver.solve(make_vector(Reference(model).times(answer))), answer, 1e-4);
        CHECK(solver.report().attempts.size() == 1);
      }
    }
  });
}

TEST_CASE("constant null spaces are found unasked, for each connected part") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (Index m : {6, 40}) {
      const Model model = joined(joined(poisson(5), pressure(m).scaled(-1)), neumann(9));
      const Index n = model.rows;
      const Values answer = centred(centred(random_values(n, dtype, 1), 25, n - 9), n - 9, n);
      Values b = Reference(model).times(answer);
      Solver solver(model.csr(dtype), {.device = device.name()});
      CHECK_CLOSE(solver.solve(make_vector(b, dtype)), answer, is_single(dtype) ? 2e-2 : 1e-5);
      b.back() += 1;
      const auto error = failure_of([&] { solver.solve(make_vector(b, dtype)); });
      CHECK(error.report().reason == "inconsistent");
      CHECK(error.report().iterations < 40);
    }
  });
}

TEST_CASE("a matrix that is nearly singular, or becomes so, is told from one that is") {
  on_each_device([](Device device) {
    Solver solver(shifted(neumann(4), 0x1p-33).csr(), {.device = device.name()});
    for (int round = 0; round < 2; ++round) {
      CHECK_CLOSE(solver.solve(Vector::ones(4)), Values(4, 0x1p33), 1e-5);
      solver.update(neumann(4).csr());
      CHECK_CLOSE(solver.solve(Vector{1, 0, 0, -1}), {1.5, 0.5, -0.5, -1.5}, 1e-8);
      CHECK(failure_of([&] { solver.solve(Vector::ones(4)); }).report().reason == "inconsistent");
      solver.update(shifted(neumann(4), 0x1p-33).csr());
    }
  });
}

TEST_CASE("any singular system is solved if it is consistent, and named if it is not") {
  const auto wavy = [](Index i) { return 2 + std::sin(static_cast<double>(i)); };
  const auto unit = [](Index) { return 1.0; };
  Model repeated = convection(40, 1);
  for (std::size_t k = 0; k < repeated.values.size(); ++k) {
    if (repeated.row_indices[k] == 5) repeated.values[k] = 0;
  }
  for (std::size_t k = 0, count = repeated.values.size(); k < count; ++k) {
    if (repeated.row_indices[k] == 9) repeated.add(5, repeated.col_indices[k], repeated.values[k]);
  }
  on_each_device([&](Device device) {
    for (const Model& model :
         {from_rows(2, 2, {1, 2, 2, 4}), from_rows(3, 3, {1, 2, 3, 4, 5, 6, 7, 8, 9}),
          from_rows(2, 2, {0, 1, 0, 0}), banded(30, 30, {1}, {1}),
          rescaled(pressure(40), wavy, wavy), rescaled(pressure(40), wavy, unit), repeated}) {
      INFO(model.rows, " rows, ", model.values.size(), " entries");
      Solver solver(model.csr(), {.device = device.name()});
      solved(solver, model);
      const Vector b = make_vector(random_values(model.rows, Dtype::float64, 2));
      const auto error = failure_of([&] { solver.solve(b); });
      CHECK(error.report().reason == "inconsistent");
      CHECK(error.report().residual <= 1);
      CHECK(error.report().iterations < 1000);
      CHECK_ERROR(ConvergenceError, throw error, "inconsistent");
    }
  });
}

TEST_CASE("an attempt whose answer stands once the matrix proves singular has succeeded") {
  const auto wavy = [](Index i) { return 2 + std::sin(static_cast<double>(i)); };
  const Model model = rescaled(pressure(70), wavy, wavy);
  on_each_device([&](Device device) {
    // Rounding decides which right-hand sides take that way.
    for (int seed = 1; seed <= 6; ++seed) {
      Solver solver(model.csr(), {.preconditioner = "amg", .device = device.name()});
      solved(solver, model, seed);
    }
  });
}

TEST_CASE("a singular system that rounding to single precision made regular is named too") {
  const auto wavy = [](Index i) { return 2 + std::sin(static_cast<double>(i)); };
  on_each_device([&](Device device) {
    for (const Index m : {10, 40}) {
      const Csr a = rescaled(pressure(m), wavy, wavy).csr(Dtype::float32);
      const Vector b = Vector::ones(m * m, Dtype::float32);
      const auto error = failure_of([&] { solve(a, b, {.device = device.name()}); });
      CHECK(error.report().reason == "inconsistent");
      CHECK_ERROR(ConvergenceError, throw error, "singular", "float64");
    }
  });
}

TEST_CASE("multigrid takes matrices that do not coarsen, in little memory") {
  const Model lone = banded(200'000, 200'000, {0}, {2});
  on_each_device([&](Device device) {
    for (const Model& model : {lone, joined(lone, poisson(100)), shifted(poisson(300), 1000)}) {
      const Csr a = model.csr();
      Solver solver(a, {.preconditioner = "amg", .device = device.name()});
      CHECK_CLOSE(solver.solve(a * Vector::ones(a.rows())), Values(a.rows(), 1), 1e-5);
      CHECK(solver.report().hierarchy.bytes < 400 * a.rows());
    }
  });
}

TEST_CASE("a huge x on a singular matrix does not pass for a residual at its floor") {
  on_each_device([](Device device) {
    // Scaled columns, so that the null vector is not constant.
    Model model = pressure(36);
    const Values scales = random_values(model.rows, Dtype::float64, 1);
    for (std::size_t k = 0; k < model.values.size(); ++k) {
      model.values[k] *= 1.25 + 0.75 * scales[model.col_indices[k]].real();
    }
    for (const double offset : {3e-7, 1e-6, 3e-6}) {
      Values b = Reference(model).times(random_values(model.rows, Dtype::float64, 2));
      for (Scalar& element : b) element += offset;
      const ConvergenceError error =
          failure_of([&] { solve(model.csr(), make_vector(b), {.device = device.name()}); });
      CHECK(error.report().reason == "inconsistent");
    }
  });
}

TEST_CASE("factors that outlast the time limit are still used") {
  on_each_device([](Device device) {
    const Csr a = poisson(30).csr();
    const SolverOptions options{.method = "direct", .device = device.name(), .time_limit = 1e-9};
    CHECK_CLOSE(solve(a, a * Vector::ones(900), options), Values(900, 1), 1e-10);
  });
}

TEST_CASE("each square matrix of the collection is solved with no options") {
  const auto folder = data_folder("matrices");
  if (!folder) return;
  for (const auto& entry : read_index(*folder)) {
    if (entry.at("kind") == "graph" || entry.at("kind") == "rectangular") continue;
    INFO(entry.at("name"));
    const Csr a = sparsa::read(*folder / (entry.at("name") + ".mtx.gz"));
    const Vector b = a * Vector::ones(a.cols(), a.dtype());
    on_each_device([&](Device device) {
      Solver solver(a, {.device = device.name()});
      const double residual = exact_residual(a, solver.solve(b), b);
      // The floor is the rounding of A times ones, which is at most that of its entries.
      const bool floor = solver.report().reason == "precision_limit";
      CHECK(residual <= (floor ? 1e-15 * nrm2(a.values()) : 1.001e-8 * nrm2(b)));
    });
  }
}

TEST_SUITE_END();
