// Singular systems, with their null spaces given.
#include "solver_models.hpp"

TEST_SUITE_BEGIN("solver");

TEST_CASE("with a constant null space the answer has zero mean, whatever the guess") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const char* method : {"cg", "bicgstab"}) {
      Solver solver(neumann(4).csr(dtype),
                    {.method = method, .device = device.name(), .nullspace = "constant"});
      const Vector b = {1, 0, 0, -1};
      const Values expected = {1.5, 0.5, -0.5, -1.5};
      CHECK_CLOSE(solver.solve(b), expected, 1e-5);
      CHECK_CLOSE(solver.solve(b, Vector{7, 1, 2, 3}), expected, 1e-5);
      CHECK_CLOSE(solver.solve(b, Vector{3, 2, 1, 0}), expected, 1e-5);
      CHECK(solver.report().iterations == 0);
      CHECK_CLOSE(solver.solve(Vector(4), Vector::ones(4)), Values(4), 0);
      CHECK(solver.report().iterations == 0);
    }
  });
}

TEST_CASE("a small singular chain needs no option") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    Solver solver(neumann(4).csr(dtype), {.device = device.name()});
    CHECK_CLOSE(solver.solve(Vector{1, 0, 0, -1}), {1.5, 0.5, -0.5, -1.5}, 1e-6);
    CHECK(failure_of([&] { solver.solve(Vector::ones(4)); }).report().reason == "inconsistent");
  });
}

TEST_CASE("an inconsistent b is reported, with the least-squares answer") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    Solver solver(neumann(4).csr(dtype), {.device = device.name(), .nullspace = "constant"});
    const auto ones = failure_of([&] { solver.solve(Vector::ones(4)); });
    CHECK(ones.report().reason == "inconsistent");
    CHECK(ones.report().iterations == 0);
    CHECK(ones.report().residual == doctest::Approx(1));
    CHECK_CLOSE(ones.x(), Values(4), 0);
    CHECK_ERROR(ConvergenceError, throw ones, "null space", "mean", "least-squares");

    const auto error = failure_of([&] {
      solver.solve(make_dense(4, 2, {1, 3, 0, 2, 0, 2, -1, 1}));
    });
    CHECK(error.report().columns.at(0).converged);
    CHECK(error.report().columns.at(1).reason == "inconsistent");
    CHECK(error.report().residual == doctest::Approx(4 / std::sqrt(18)));
    CHECK_CLOSE(error.x(), {1.5, 1.5, 0.5, 0.5, -0.5, -0.5, -1.5, -1.5}, 1e-5);
  });
}

TEST_CASE("b may be as inconsistent as the tolerance allows") {
  const Model model = pressure(40);
  const Values b = centred(random_values(1600, Dtype::float64, 1));
  // The shift that makes the null part 1e-6 of b.
  const double limit = 1e-6 * reference::norm(b) / 40;
  on_each_device([&](Device device) {
    Solver solver(model.csr(), {.device = device.name(), .rtol = 1e-6, .nullspace = "constant"});
    const Values within = reference::combine(1, b, 0.95 * limit, Values(1600, 1));
    const Values x = values_of(solver.solve(make_vector(within)));
    CHECK(Reference(model).residual(within, x) <= 1e-6);
    const Index iterations = solver.report().iterations;

    for (double shift : {1.05 * limit, 100.0}) {
      const Values beyond = reference::combine(1, b, shift, Values(1600, 1));
      const auto error = failure_of([&] { solver.solve(make_vector(beyond)); });
      CHECK(error.report().reason == "inconsistent");
      CHECK(error.report().iterations <= iterations);
      CHECK_CLOSE(error.x(), x, 1e-2);
    }
  });
}

TEST_CASE("each connected part is singular or not by itself") {
  // Walls all round, a fixed part, an isolated vertex, and a chain.
  Model model =
      joined(joined(pressure(40).scaled(-1), poisson(10)), joined(Model{1, 1}, neumann(50)));
  const Index n = model.rows;
  on_each_device_and_dtype([&](Device device, Dtype dtype) {
    Values answer = random_values(n, dtype, 1);
    answer = centred(centred(centred(answer, 0, 1600), 1700, 1701), 1701, n);
    for (bool stored_zeros : {false, true}) {
      Model form = model;
      // These join nothing.
      if (stored_zeros)
        for (Index col : {0, 1650, 1700, 1720}) form.add(1700, col, 0);
      for (const char* preconditioner : {"amg", "jacobi", "none"}) {
        INFO(std::string(preconditioner), stored_zeros ? " with stored zeros" : "");
        Solver solver(
            form.csr(dtype),
            {.preconditioner = preconditioner, .device = device.name(), .nullspace = "constant"});
        CHECK(solver.report().method == "cg");
        Values b = Reference(form).times(answer);
        CHECK_CLOSE(solver.solve(make_vector(b, dtype)), answer, is_single(dtype) ? 2e-2 : 1e-5);
        // It sums to zero over the matrix, but not over each part.
        b[1700] += 1;
        b[1720] -= 1;
        CHECK(failure_of([&] { solver.solve(make_vector(b, dtype)); }).report().reason ==
              "inconsistent");
      }
    }
    CHECK_ERROR(ValueError,
                Solver(model.csr(dtype),
                       {.preconditioner = "jacobi", .device = device.name(), .nullspace = "none"}),
                "row 1700", "nullspace");
  });
}

TEST_CASE("null vectors need be neither orthogonal nor independent") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    // D^H D for second differences D, turned by a phase: its null space holds the straight lines.
    const Index n = 8;
    const auto phase = [&](Index i) {
      return is_complex(dtype) ? std::polar(1.0, 0.7 * static_cast<double>(i)) : 1;
    };
    Model beam{n, n};
    const std::array<double, 3> stencil = {1, -2, 1};
    for (Index first = 0; first + 2 < n; ++first) {
      for (Index i = 0; i < 3; ++i) {
        for (Index j = 0; j < 3; ++j) {
          beam.add(first + i, first + j, stencil[i] * stencil[j] * phase(i - j));
        }
      }
    }
    const Model model = joined(beam, beam.scaled(3));
    Values lines;
    for (Index i = 0; i < 2 * n; ++i) {
      const auto t = static_cast<double>(i % n);
      for (double value : {1e6 * (1 + t), t - 2, 3.0}) lines.push_back(value * phase(i % n));
    }
    // All that is in the range is orthogonal to the null space.
    const Reference reference(model);
    const Values answer = reference.times(random_values(2 * n, dtype, 1));
    Solver solver(model.csr(dtype),
                  {.device = device.name(), .nullspace = make_dense(2 * n, 3, lines, dtype)});
    CHECK_CLOSE(solver.solve(make_vector(reference.times(answer), dtype), Vector::ones(2 * n)),
                answer, is_single(dtype) ? 2e-3 : 1e-6);
  });
}

TEST_CASE("a nonsymmetric singular system is solved, orthogonally to its null space") {
  Model model = pressure(12);
  for (Index row = 1; row < 144; ++row) {
    model.add(row, row, -1);
    model.add(row, row - 1, 1);
  }
  const Values answer = centred(random_values(144, Dtype::float64, 1));
  on_each_device([&](Device device) {
    for (const char* method : {"auto", "bicgstab", "gmres"}) {
      Solver solver(model.csr(), {.method = method, .device = device.name()});
      CHECK_CLOSE(solver.solve(make_vector(Reference(model).times(answer))), answer, 1e-5);
    }
  });
}

TEST_CASE("an update may join, part or fix what was singular") {
  on_each_device([](Device device) {
    const auto chain = [](double middle, double ground) {
      Model model = joined(neumann(2), neumann(2));
      for (Index i : {1, 2}) {
        model.add(i, i, middle);
        model.add(i, 3 - i, -middle);
      }
      model.add(0, 0, ground);
      return model.csr();
    };
    Solver solver(chain(1, 0), {.device = device.name(), .nullspace = "constant"});
    const Vector b = {1, -1, 2, -2};
    CHECK_CLOSE(solver.solve(b), {1.25, 0.25, 0.25, -1.75}, 1e-8);
    solver.update(chain(0, 0));
    CHECK_CLOSE(solver.solve(b), {0.5, -0.5, 1, -1}, 1e-8);
    solver.update(chain(0, 1));
    CHECK_CLOSE(solver.solve(b), {0, -1, 1, -1}, 1e-8);
    CHECK_ERROR(ValueError, solver.update(chain(1, 1)), "constant", "null space");
    CHECK_CLOSE(solver.solve(b), {0, -1, 1, -1}, 1e-8);
  });
}

TEST_CASE("a null space that is none, or of the wrong shape, is refused") {
  on_each_device([](Device device) {
    const auto set_up = [&](const Model& model, const std::variant<std::string, Dense>& nullspace) {
      return Solver(model.csr(), {.device = device.name(), .nullspace = nullspace});
    };
    CHECK_ERROR(ValueError, set_up(tridiagonal(4), "constant"), "constant",
                "not in the null space");
    CHECK_ERROR(ValueError, set_up(neumann(3), "linear"), "linear", "constant");
    CHECK_ERROR(ValueError, set_up(neumann(3), make_dense(3, 2, {1, 1, 1, 2, 1, 3})), "column 1");
    CHECK_ERROR(ValueError, set_up(neumann(3), Dense(3, 1)), "column 0", "nonzero");
    CHECK_ERROR(ValueError, set_up(neumann(3), Dense(1, 3)), "nullspace", "1 x 3", "3 rows");
    CHECK_ERROR(ValueError, set_up(neumann(3), Dense(3, 17)), "nullspace", "16", "17");
    CHECK_ERROR(ValueError, set_up(neumann(3), make_dense(3, 1, {1, 1, infinity})), "finite",
                "row 2");
    CHECK_ERROR(TypeError, set_up(neumann(3), Dense(3, 1, Dtype::complex128)), "complex128");
    CHECK(set_up(Model{}, "constant").solve(Vector()).size() == 0);
  });
}

TEST_SUITE_END();
