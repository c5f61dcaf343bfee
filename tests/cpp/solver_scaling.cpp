// The answer must not depend on the units, the sign or the rounding of the system.
#include "common.hpp"

TEST_SUITE_BEGIN("solver");

TEST_CASE("scaling b or A scales the answer, in as many iterations") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const double far = is_single(dtype) ? 1e15 : 1e60;
    for (const char* preconditioner : {"none", "jacobi"}) {
      for (double a_scale : {1 / far, 1.0, far}) {
        Solver solver(tridiagonal(5).scaled(a_scale).csr(dtype),
                      {.preconditioner = preconditioner, .device = device.name()});
        for (double b_scale : {1e-20, 1.0, 1e20}) {
          INFO("A times ", a_scale, ", b times ", b_scale, ", ", std::string(preconditioner));
          const double s = b_scale / a_scale;
          CHECK_CLOSE(solver.solve(Vector{0, 0, 0, 0, 6 * b_scale}),
                      {s, 2 * s, 3 * s, 4 * s, 5 * s}, 10 * rounding(dtype));
          CHECK(solver.report().iterations == 5);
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
      for (const auto& [a_scale, b_scale] : {std::pair(-1.0, 1.0), {1e60, 1e-20}, {1e-60, 1e20}}) {
        INFO("A times ", a_scale, ", ", std::string(preconditioner));
        Vector values(a.values());
        scal(a_scale, values);
        Vector x = b;
        scal(b_scale, x);
        Solver solver(a.with_values(values), options);
        solver.solve_into(x, x);
        scal(a_scale / b_scale, x);
        CHECK_CLOSE(x, expected, 1e-8);
        CHECK(std::abs(solver.report().iterations - plain.report().iterations) <= 1);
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
    for (const std::string preconditioner : {"amg", "none", "jacobi"}) {
      CAPTURE(preconditioner);
      const SolverOptions options{.preconditioner = preconditioner, .device = device.name()};
      CHECK_CLOSE(solve(model.csr(), make_vector(b), options), expected, 1e-4);
    }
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
}

TEST_SUITE_END();
