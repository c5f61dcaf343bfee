// What a solver does with multigrid: its options, when it is chosen, reused and given up.
#include <future>

#include "solver_models.hpp"

TEST_SUITE_BEGIN("solver");

TEST_CASE("auto takes multigrid where it pays") {
  on_each_device([](Device device) {
    for (const auto& [model, expected] : {std::pair(poisson(40), "amg"),
                                          {poisson(40).scaled(-1), "amg"},
                                          {convection(40, 1), "amg"},
                                          {poisson(30), "none"},
                                          {shifted(poisson(40), 4), "jacobi"}}) {
      Solver solver(model.csr(), {.device = device.name()});
      const Values b = random_values(model.rows, Dtype::float64, 1);
      CHECK(Reference(model).residual(b, values_of(solver.solve(make_vector(b)))) <= 1.001e-8);
      const Report report = solver.report();
      CHECK(report.preconditioner == expected);
      CHECK(report.reuse.empty());
      CHECK(report.hierarchy.levels.empty() == (report.preconditioner != "amg"));
      if (report.preconditioner == "amg") CHECK(report.iterations <= 30);
    }
  });
}

TEST_CASE("the options of multigrid reach the hierarchy") {
  on_each_device([](Device device) {
    const auto hierarchy_of = [&](const Csr& a, SolverOptions options) {
      options.device = device.name();
      Solver solver(a, options);
      CHECK_CLOSE(solver.solve(a * Vector::ones(a.rows())), Values(a.rows(), 1), 1e-5);
      return solver.report().hierarchy;
    };
    const Csr a = poisson(64).csr();
    for (const char* name : {"aggregation", "unsmoothed", "classical"}) {
      CHECK(hierarchy_of(a, {.coarsening = name}).levels.at(0).method == name);
    }
    for (const char* name : {"chebyshev", "l1_jacobi"}) {
      CHECK(hierarchy_of(a, {.smoother = name}).smoother == name);
    }
    for (const char* name : {"single", "double"}) {
      CHECK(hierarchy_of(a, {.precision = name}).precision == name);
    }
    const auto beam = gallery::elasticity({24, 4, 4});
    CHECK(hierarchy_of(beam.matrix, {.preconditioner = "amg", .block_size = 3})
              .levels.at(0)
              .block_size == 3);
    CHECK(hierarchy_of(beam.matrix, {.coordinates = beam.coordinates}).levels.at(1).block_size ==
          6);
  });
}

TEST_CASE("modes, coordinates and block sizes that do not suit the matrix are refused") {
  on_each_device([](Device device) {
    const auto set_up = [&](SolverOptions options) {
      options.device = device.name();
      return Solver(tridiagonal(12).csr(), options);
    };
    Values broken(24, 1);
    broken[9] = not_a_number;
    CHECK_ERROR(ValueError, set_up({.near_nullspace = Dense(11, 2)}), "near_nullspace", "11 x 2",
                "12");
    CHECK_ERROR(ValueError, set_up({.near_nullspace = Dense(12, 0)}), "near_nullspace", "has 0");
    CHECK_ERROR(ValueError, set_up({.near_nullspace = Dense(12, 17)}), "near_nullspace", "16");
    CHECK_ERROR(ValueError, set_up({.near_nullspace = make_dense(12, 2, broken)}), "finite",
                "row 4, column 1");
    CHECK_ERROR(TypeError, set_up({.near_nullspace = Dense(12, 1, Dtype::complex64)}), "complex64");
    CHECK_ERROR(ValueError, set_up({.coordinates = Dense(3, 4)}), "coordinates", "2 or 3");
    CHECK_ERROR(ValueError, set_up({.coordinates = Dense(5, 3)}), "coordinates", "5 x 3", "12");
    CHECK_ERROR(ValueError, set_up({.coordinates = Dense(4, 3), .block_size = 2}),
                "block_size is 2");
    broken.resize(12);
    CHECK_ERROR(ValueError, set_up({.coordinates = make_dense(4, 3, broken)}), "finite", "row 3");
    CHECK_ERROR(ValueError, set_up({.block_size = 5}), "block_size", "5", "12");
    CHECK_ERROR(ValueError, set_up({.block_size = -1}), "block_size", "-1");
    CHECK_ERROR(ValueError, set_up({.near_nullspace = Dense(12, 1), .coordinates = Dense(4, 3)}),
                "only one");
    CHECK_ERROR(ValueError, set_up({.near_nullspace = Dense(12, 2), .coarsening = "classical"}),
                "classical", "near_nullspace");
    CHECK_ERROR(ValueError, set_up({.coordinates = Dense(6, 2), .coarsening = "classical"}),
                "classical", "coordinates");
  });
}

TEST_CASE("multigrid takes the smallest systems too") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const SolverOptions options{.preconditioner = "amg", .device = device.name()};
    CHECK(solve(Model{}.csr(dtype), Vector(), options).size() == 0);
    CHECK_CLOSE(solve(from_rows(1, 1, {-4}).csr(dtype), {2}, options), {-0.5});
    const Dense x = Solver(tridiagonal(5).csr(dtype), options)
                        .solve(make_dense(5, 2, {0, 0, 0, 0, 0, 0, 0, 0, 0, 6}));
    CHECK_CLOSE(x, {0, 1, 0, 2, 0, 3, 0, 4, 0, 5}, 1e-5);
  });
}

TEST_CASE("a long singular chain is solved") {
  const Index n = 100'000;
  Values b(n);
  Values expected(n);
  b.front() = 1;
  b.back() = -1;
  for (Index i = 0; i < n; ++i) expected[i] = static_cast<double>(n - 1 - 2 * i) / 2;
  const Csr a = neumann(n).csr();
  on_each_device([&](Device device) {
    Solver solver(a, {.device = device.name()});
    CHECK_CLOSE(solver.solve(make_vector(b)), expected, 1e-6);
    CHECK(solver.report().preconditioner == "amg");
    CHECK(solver.report().iterations <= 100);
    CHECK(failure_of([&] { solver.solve(Vector::ones(n)); }).report().reason == "inconsistent");
  });
}

TEST_CASE("a stated reuse is what an update does") {
  const Values b = centred(random_values(2304, Dtype::float64, 1));
  on_each_device([&](Device device) {
    for (const char* reuse : {"keep", "refresh", "rebuild"}) {
      Solver solver(pressure(48, 20, 2).csr(), {.preconditioner = "amg",
                                                .device = device.name(),
                                                .nullspace = "constant",
                                                .reuse = reuse});
      for (double ratio : {2.0, 30.0}) {
        const Model model = pressure(48, 24, ratio);
        solver.update(make_vector(model.values));
        CHECK(Reference(model).residual(b, values_of(solver.solve(make_vector(b)))) <= 1.001e-8);
        CHECK(solver.report().reuse == reuse);
        CHECK(solver.report().preconditioner == "amg");
      }
    }
  });
}

TEST_CASE("auto keeps, refreshes or rebuilds as far as the values have moved") {
  const auto open_at_a_corner = [](double centre, double ratio) {
    Model model = pressure(48, centre, ratio);
    model.add(0, 0, -1 / ratio);
    return model;
  };
  const Vector b = make_vector(random_values(2304, Dtype::float64, 1));
  on_each_device([&](Device device) {
    Solver solver(open_at_a_corner(20, 100).csr(), {.device = device.name(), .rtol = 1e-6});
    solver.solve(b);
    const Index fresh = solver.report().iterations;
    for (const auto& [model, expected] : {std::pair(open_at_a_corner(20, 100).scaled(50), "keep"),
                                          {open_at_a_corner(20, 105), "keep"},
                                          {open_at_a_corner(20, 200), "refresh"},
                                          {open_at_a_corner(20, 205), "keep"},
                                          {open_at_a_corner(21, 205), "rebuild"}}) {
      solver.update(make_vector(model.values));
      solver.solve(b);
      CHECK(solver.report().reuse == std::string(expected));
      CHECK(solver.report().iterations <= 2 * fresh);
    }
  });
}

TEST_CASE("a solve rebuilds a hierarchy that the diagonal did not show to be stale") {
  // The same diagonal, but the strong direction turns by a right angle.
  const auto anisotropic = [](bool turned) {
    Model model = poisson(64);
    for (std::size_t k = 0; k < model.values.size(); ++k) {
      const Index distance = std::abs(model.row_indices[k] - model.col_indices[k]);
      if (distance > 0) model.values[k] *= (distance == 1) == turned ? 1.999 : 0.001;
    }
    return model;
  };
  const Model after = anisotropic(true);
  const Values b = random_values(4096, Dtype::float64, 1);
  on_each_device([&](Device device) {
    Solver solver(anisotropic(false).csr(), {.device = device.name()});
    solver.solve(make_vector(b));
    const Index fresh = solver.report().iterations;
    solver.update(after.csr());
    CHECK(solver.report().reuse == "keep");
    CHECK(Reference(after).residual(b, values_of(solver.solve(make_vector(b)))) <= 1.001e-8);
    CHECK(solver.report().reuse == "rebuild");
    CHECK(solver.report().iterations <= 3 * fresh + 5);
    CHECK(std::ssize(solver.report().history) == solver.report().iterations + 1);
  });
}

TEST_CASE("a pressure loop with a moving bubble takes few iterations a step") {
  const Index m = 64;
  on_each_device([&](Device device) {
    Solver solver(pressure(m, 16, 1000).csr(),
                  {.device = device.name(), .rtol = 1e-6, .nullspace = "constant"});
    Vector x = solver.solve(Vector(m * m));
    CHECK(solver.report().iterations == 0);
    for (unsigned step = 1; step <= 12; ++step) {
      const Model model = pressure(m, 16 + 0.4 * step, 1000);
      const Values b = centred(random_values(m * m, Dtype::float64, step));
      solver.update(make_vector(model.values));
      x = solver.solve(make_vector(b), x);
      CHECK(Reference(model).residual(b, values_of(x)) <= 1.001e-6);
      CHECK(solver.report().iterations <= 30);
      CHECK(solver.report().hierarchy.precision == "single");
    }
  });
}

TEST_CASE("a failing solve promotes the cycle, unless told what to use") {
  // Its diagonal is positive, but no preconditioner makes it fit for CG.
  Model model = poisson(40);
  for (Index row = 0; row < 400; ++row) model.add(row, row, -1);
  const Csr indefinite = model.csr();
  const Vector b = make_vector(random_values(1600, Dtype::float64, 1));
  on_each_device([&](Device device) {
    const auto report_for = [&](const char* preconditioner, const char* precision) {
      Solver solver(indefinite, {.method = "cg",
                                 .preconditioner = preconditioner,
                                 .device = device.name(),
                                 .precision = precision});
      const auto error = failure_of([&] { solver.solve(b); });
      CHECK(error.report().reason == "indefinite");
      CHECK(error.report().residual <= 1);

      // The failure is not held against the next matrix.
      solver.update(poisson(40).csr());
      solver.solve(b);
      CHECK(solver.report().hierarchy.precision == "single");
      return error.report();
    };
    CHECK(report_for("amg", "single").hierarchy.precision == "single");
    CHECK(report_for("amg", "auto").hierarchy.precision == "double");
    CHECK(report_for("auto", "auto").attempts.size() == 2);
  });
}

TEST_CASE("threads may share a solver with multigrid, or each make their own") {
  const Model model = poisson(40);
  const Reference reference(model);
  on_each_device([&](Device device) {
    const Csr a = model.csr(Dtype::float64, device);
    const SolverOptions options{.preconditioner = "amg", .device = device.name()};
    Solver shared(a, options);
    const Preconditioner m = preconditioner(a, "amg", options);
    const auto b_for = [](unsigned seed) {
      return make_vector(random_values(1600, Dtype::float64, seed));
    };
    std::vector<std::future<std::array<Vector, 3>>> answers;
    for (unsigned seed = 0; seed < 8; ++seed) {
      answers.push_back(std::async(std::launch::async, [&, b = b_for(seed)] {
        shared.update(a);
        return std::array{solve(a, b, options), shared.solve(b), m.apply(b)};
      }));
    }
    for (unsigned seed = 0; seed < 8; ++seed) {
      const auto [own, common, applied] = answers[seed].get();
      const Vector b = b_for(seed);
      CHECK(reference.residual(values_of(b), values_of(own)) <= 1.001e-8);
      CHECK(reference.residual(values_of(b), values_of(common)) <= 1.001e-8);
      CHECK(same_bits(applied, m.apply(b)));
    }
  });
}

TEST_SUITE_END();
