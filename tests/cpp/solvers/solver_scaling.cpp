// The answer must not depend on the units, the sign or the rounding of the system.
#include "solver_models.hpp"

TEST_SUITE_BEGIN("solver");

TEST_CASE("scaling b or A scales the answer, in as many iterations") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const double far = is_single(dtype) ? 1e15 : 1e60;
    for (const std::string preconditioner : {"auto", "none", "jacobi"}) {
      const SolverOptions options{.preconditioner = preconditioner, .device = device.name()};
      Solver plain(tridiagonal(5).csr(dtype), options);
      plain.solve(Vector{0, 0, 0, 0, 6});
      for (double a_scale : {1 / far, 1.0, far}) {
        Solver solver(tridiagonal(5).scaled(a_scale).csr(dtype), options);
        for (double b_scale : {1e-20, 1.0, 1e20}) {
          INFO("A times ", a_scale, ", b times ", b_scale, ", ", preconditioner);
          const double s = b_scale / a_scale;
          CHECK_CLOSE(solver.solve(Vector{0, 0, 0, 0, 6 * b_scale}),
                      {s, 2 * s, 3 * s, 4 * s, 5 * s}, 10 * rounding(dtype));
          CHECK(solver.report().iterations == plain.report().iterations);
        }
      }
    }
  });
}

TEST_CASE("a right-hand side whose squares leave the range of double") {
  on_each_device([](Device device) {
    Solver solver(tridiagonal(5).csr(), {.device = device.name()});
    for (double s : {1e-200, 1e200}) {
      CHECK_CLOSE(solver.solve(Vector{0, 0, 0, 0, 6 * s}), {s, 2 * s, 3 * s, 4 * s, 5 * s}, 1e-12);
    }
  });
}

TEST_CASE("a grid problem in other units or of the other sign takes as many iterations") {
  const Csr a = poisson(128).csr();
  const Vector b = Vector::ones(a.rows());
  on_each_device([&](Device device) {
    for (const char* preconditioner : {"jacobi", "amg"}) {
      const SolverOptions options{
          .preconditioner = preconditioner, .device = device.name(), .precision = "single"};
      Solver plain(a, options);
      const Values expected = values_of(plain.solve(b));
      for (const auto& [a_scale, b_scale] :
           {std::pair(-1.0, 1.0), {1, 1e-20}, {1, 1e20}, {1e60, 1e-20}, {1e-60, 1e20}}) {
        INFO("A times ", a_scale, ", b times ", b_scale, ", ", std::string(preconditioner));
        Vector values(a.values());
        scal(a_scale, values);
        Vector x = b;
        scal(b_scale, x);
        Solver solver(a.with_values(values), options);
        solver.solve_into(x, x);
        scal(a_scale / b_scale, x);
        CHECK_CLOSE(x, expected, 1e-8);
        CHECK(std::abs(solver.report().iterations - plain.report().iterations) <=
              (a_scale < 0 ? 0 : 1));
      }
    }
  });
}

TEST_CASE("penalty rows do not pass for convergence") {
  Model model = poisson(64);
  Values b(4096, 1);
  for (Index row = 0; row < 64; ++row) {
    model.add(row, row, 1e12 - 4);
    b[row] = 1e12;
  }
  const Values expected = Reference(model).solve(b);
  on_each_device([&](Device device) {
    for (const std::string preconditioner : {"auto", "amg", "none", "jacobi"}) {
      CAPTURE(preconditioner);
      const SolverOptions options{.preconditioner = preconditioner, .device = device.name()};
      CHECK_CLOSE(solve(model.csr(), make_vector(b), options), expected, 1e-4);
    }
  });
}

TEST_CASE("stiff equations beside identity rows that hold all of b are solved") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const Index m : {10, 40}) {
      Values b(m * m);
      std::fill_n(b.begin(), m, 1e-3);
      for (const Model& soft : {poisson(m), convection(m, 1)}) {
        // The stiffness does not change the answer.
        const Reference plain(with_dirichlet_rows(soft, m, 1));
        const auto solves = [&](ConstView x) {
          return plain.residual(b, values_of(x)) < rounding(dtype);
        };
        for (const double stiffness : {0x1p38, 0x1p70}) {
          INFO(soft.rows, " rows, times ", stiffness);
          const Csr a = with_dirichlet_rows(soft.scaled(stiffness), m, 1).csr(dtype);
          Solver solver(a, {.device = device.name()});
          CHECK(solves(solver.solve(make_vector(b, dtype))));
          CHECK(solver.report().reason == "precision_limit");
          CHECK(solver.report().attempts.size() <= 2);

          const auto error = failure_of(
              [&] { solve(a, make_vector(b, dtype), {.device = device.name(), .rtol = 1e-8}); });
          CHECK(error.report().reason == "precision_limit");
          CHECK(solves(error.x()));

          const Csr alike = with_dirichlet_rows(soft, m, 1).scaled(stiffness).csr(dtype);
          Vector scaled = make_vector(b, dtype);
          scal(stiffness, scaled);
          CHECK(plain.residual(b, values_of(solve(alike, scaled, {.device = device.name()}))) <
                (is_single(dtype) ? 1e-4 : 1e-7));
        }
      }
    }
  });
}

TEST_CASE("rows scaled over twenty decades are solved, though b is not scaled") {
  const auto wild = [](Index i) { return std::exp2(static_cast<double>(i * 7 % 67) - 33); };
  on_each_device_and_dtype([&](Device device, Dtype dtype) {
    for (const Index m : {10, 40}) {
      const Model flow = convection(m, 1);
      const Values b = random_values(flow.rows, dtype, 1);
      Values scaled = b;
      for (Index i = 0; i < flow.rows; ++i) scaled[i] /= wild(i);
      const Csr a = rescaled(flow, wild, [](Index) { return 1.0; }).csr(dtype);
      const Vector x = solve(a, make_vector(b, dtype), {.device = device.name()});
      CHECK(Reference(flow).residual(scaled, values_of(x)) < rounding(dtype));
    }
  });
}

TEST_CASE("a solve goes on until a light part is right too, and estimates its error") {
  on_each_device([](Device device) {
    const Dtype dtype = Dtype::float64;
    const Model model = joined(poisson(30), poisson(40).scaled(1e-12));
    Values answer = random_values(model.rows, dtype, 1);
    for (Index i = 900; i < model.rows; ++i) answer[i] *= 1e-6;
    const Vector b = make_vector(Reference(model).times(answer), dtype);
    const auto error_in_light_part = [&](Solver& solver) {
      const Values x = values_of(solver.solve(b));
      double error = 0;
      for (Index i = 900; i < model.rows; ++i) error = std::max(error, std::abs(x[i] - answer[i]));
      return error / 1e-6;
    };
    SolverOptions options{.method = "cg", .preconditioner = "jacobi", .device = device.name()};
    Solver checked(model.csr(dtype), options);
    CHECK(error_in_light_part(checked) < 1e-5);
    CHECK(checked.report().error <= 1e-5);
    CHECK(checked.report().error == checked.report().columns.at(0).error);

    options.set("verify", "residual");
    Solver unchecked(model.csr(dtype), options);
    CHECK(error_in_light_part(unchecked) > 1e-5);
    CHECK(std::isnan(unchecked.report().error));
  });
}

TEST_CASE("heavy rows do not hide that a system is inconsistent") {
  const auto wavy = [](Index i) { return 1e6 * (2 + std::sin(static_cast<double>(i))); };
  on_each_device_and_dtype([&](Device device, Dtype dtype) {
    // In single precision the rounding of the entries makes the heavy part regular.
    const Model model = joined(rescaled(pressure(10), wavy, wavy), poisson(10));
    const auto error = failure_of(
        [&] { solve(model.csr(dtype), Vector::ones(200, dtype), {.device = device.name()}); });
    CHECK(error.report().reason == "inconsistent");
  });
}

TEST_CASE("a matrix that is symmetric but for rounding counts as symmetric") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    Model model = tridiagonal(5);
    model.values[1] *= 1 + (is_single(dtype) ? 0x1p-23 : 0x1p-52);
    // A zero that is stored on one side only is no asymmetry either.
    model.add(0, 4, 0);
    CHECK_CLOSE(solve(model.csr(dtype), {0, 0, 0, 0, 6}, {.method = "cg", .device = device.name()}),
                {1, 2, 3, 4, 5}, 1e-5);
  });
  Model grid = poisson(40);
  for (std::size_t k = 0; k < grid.values.size(); ++k) {
    if (grid.col_indices[k] > grid.row_indices[k]) grid.values[k] *= 1 - 0x1p-53;
  }
  on_each_device([&](Device device) {
    CHECK(Solver(grid.csr(), {.device = device.name()}).report().method == "cg");
  });
}

TEST_SUITE_END();
