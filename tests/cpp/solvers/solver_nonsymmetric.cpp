// BiCGSTAB, the choice between it and CG, and Dirichlet rows.
#include "solver_models.hpp"

TEST_SUITE_BEGIN("solver");

TEST_CASE("BiCGSTAB finds a known answer, for one column or many") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = convection(12, coefficient(1.5 + 0.5i, dtype));
    const Reference reference(model);
    const double rtol = is_single(dtype) ? 1e-5 : 1e-8;
    for (const std::string preconditioner : {"none", "jacobi"}) {
      Solver solver(model.csr(dtype), {.preconditioner = preconditioner, .device = device.name()});
      CHECK(solver.report().method == "bicgstab");
      for (Index k : {1, 5, 34}) {
        INFO(preconditioner, ", ", k, " columns");
        std::vector<Values> answers;
        Dense b(144, k, dtype, device);
        for (Index col = 0; col < k; ++col) {
          answers.push_back(col == 3 ? Values(144) : random_values(144, dtype, col));
          copy(make_vector(reference.times(answers.back()), dtype), b.view().columns(col));
        }
        const Dense x = solver.solve(b);
        const Report report = solver.report();
        CHECK(report.residual <= rtol);
        CHECK(report.iterations < 60);
        for (Index col = 0; col < k; ++col) {
          CHECK_CLOSE(x.view().columns(col), answers[col], 200 * rtol);
          CHECK((report.columns[col].iterations == 0) == (col == 3));
        }
      }
    }
  });
}

TEST_CASE("BiCGSTAB leaves at the half step, and ends in as many steps as there are eigenvalues") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    Solver solver(from_rows(2, 2, {3, 1, 2, 2}).csr(dtype),
                  {.preconditioner = "none", .device = device.name()});
    // The first column is an eigenvector, for which a full step would divide 0 by 0.
    CHECK_CLOSE(solver.solve(make_dense(2, 2, {4, 5, 4, 6})), {1, 1, 1, 2}, 1e-5);
    CHECK(solver.report().columns.at(0).iterations == 1);
    CHECK(solver.report().columns.at(1).iterations == 2);
  });
}

TEST_CASE("BiCGSTAB does not depend on the units") {
  const Model model = convection(10, 2);
  const Values answer = random_values(100, Dtype::float64, 1);
  const Values b = Reference(model).times(answer);
  on_each_device([&](Device device) {
    for (const char* preconditioner : {"none", "jacobi"}) {
      const SolverOptions options{.preconditioner = preconditioner, .device = device.name()};
      Solver plain(model.csr(), options);
      plain.solve(make_vector(b));
      for (double scale : {-1.0, 1e60, 1e-60}) {
        Solver solver(model.scaled(scale).csr(), options);
        CHECK_CLOSE(solver.solve(make_vector(reference::combine(1e20 * scale, b, 0, b))),
                    reference::combine(1e20, answer, 0, answer), 1e-6);
        CHECK(std::abs(solver.report().iterations - plain.report().iterations) <= 1);
      }
    }
  });
}

TEST_CASE("BiCGSTAB restarts after a breakdown, and names one that lasts") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const SolverOptions options{.method = "bicgstab",
                                .preconditioner = "none",
                                .device = device.name(),
                                .nullspace = "none"};
    const Csr turn = from_rows(2, 2, {0, 1, -1, 0}).csr(dtype);
    CHECK_CLOSE(solve(turn, {1, 0}, options), {0, 1}, 1e-4);
    CHECK_CLOSE(solve(turn, {1, 0}, {.device = device.name()}), {0, 1});

    // A b = 0, so no step can be taken.
    const Csr singular = from_rows(2, 2, {1, -1, 2, -2}).csr(dtype);
    const auto error = failure_of([&] { solve(singular, {1, 1}, options); });
    CHECK(error.report().attempts.at(0).reason == "breakdown");
    CHECK(error.report().reason == "inconsistent");
    CHECK(error.report().residual == doctest::Approx(1));
    CHECK_CLOSE(error.x(), {0, 0}, 0);
  });
}

TEST_CASE("BiCGSTAB's guard against a small omega costs an ill-conditioned matrix little") {
  const auto folder = data_folder("matrices");
  if (!folder) return;
  const Csr a = sparsa::read(*folder / "orsirr_1.mtx.gz");
  const Vector b = make_vector(random_values(a.rows(), a.dtype(), 1));
  on_each_device([&](Device device) {
    Solver solver(a, {.method = "bicgstab", .preconditioner = "none", .device = device.name()});
    solver.solve(b);
    // With no guard it takes 1,200 to 1,800, as the rounding falls.
    CHECK(solver.report().iterations < 2600);
  });
}

TEST_CASE("a capped BiCGSTAB returns nothing worse than it started from") {
  const Model model = convection(30, 20);
  const Values b(900, 1);
  on_each_device([&](Device device) {
    for (Index cap : {1, 5, 12}) {
      const auto error = failure_of([&] {
        solve(model.csr(), make_vector(b),
              {.method = "bicgstab", .device = device.name(), .maxiter = cap});
      });
      CHECK(error.report().reason == "maxiter");
      CHECK(error.report().iterations == cap);
      CHECK(Reference(model).residual(b, values_of(error.x())) <= 1);
    }
  });
}

TEST_CASE("a zero on the diagonal is solved, and refused by a preconditioner that divides by it") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    Model saddle = from_rows(3, 3, {2, 0, 1, 0, 2, 1, 1, 1, 0});
    for (bool stored : {false, true}) {
      if (stored) saddle.add(2, 2, 0);
      Solver solver(saddle.csr(dtype), {.device = device.name()});
      CHECK_CLOSE(solver.solve(Vector{5, 7, 3}), {1, 2, 3}, 1e-4);
      for (const char* method : {"bicgstab", "gmres", "minres"}) {
        CHECK_CLOSE(
            solve(saddle.csr(dtype), {5, 7, 3}, {.method = method, .device = device.name()}),
            {1, 2, 3}, 1e-4);
      }
      for (const char* name : {"jacobi", "amg"}) {
        CHECK_ERROR(ValueError,
                    Solver(saddle.csr(dtype), {.preconditioner = name, .device = device.name()}),
                    "diagonal", "row 2", name);
      }
    }
  });
}

TEST_CASE("one entry anywhere makes a matrix nonsymmetric, and rounding does not") {
  const Model model = poisson(70);
  on_each_device_and_dtype([&](Device device, Dtype dtype) {
    const auto method_for = [&](const Model& changed) {
      return Solver(changed.csr(dtype), {.preconditioner = "none", .device = device.name()})
          .report()
          .method;
    };
    for (const Model& base : {model, with_dirichlet_rows(model, 70, -1)}) {
      CHECK(method_for(base) == "cg");
      for (Index row : {100, 4095, 4096, 4898}) {
        CAPTURE(row);
        Model changed = base;
        changed.add(row, row + 1, is_single(dtype) ? 0x1p-23 : 0x1p-52);
        CHECK(method_for(changed) == "cg");
        changed.add(row, row + 1, is_complex(dtype) ? 1e-3i : 1e-3);
        CHECK(method_for(changed) == "bicgstab");
        CHECK_ERROR(ValueError,
                    Solver(changed.csr(dtype), {.method = "cg", .device = device.name()}),
                    "row " + std::to_string(row) + ", column " + std::to_string(row + 1));
      }
    }
    // Its asymmetries would cancel in a plain sum.
    CHECK(method_for(from_rows(3, 3, {4, 1, 2, 2, 4, 1, 1, 2, 4})) == "bicgstab");
  });
}

TEST_CASE("Dirichlet rows of either sign leave a matrix to CG") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (double last : {1.0, -3.0}) {
      const Model model = from_rows(5, 5, {1,  0, 0, 0, 0,  -1, 2,  -1, 0, 0, 0, -1,  2,
                                           -1, 0, 0, 0, -1, 2,  -1, 0,  0, 0, 0, last});
      for (const char* method : {"auto", "cg", "bicgstab"}) {
        Solver solver(model.csr(dtype), {.method = method, .device = device.name()});
        const Vector b = {1, 0, 0, 0, 5 * last};
        CHECK_CLOSE(solver.solve(b), {1, 2, 3, 4, 5}, 1e-5);
        CHECK(solver.report().iterations <= 3);
        CHECK_CLOSE(solver.solve(b, Vector{9, 9, 9, 9, 9}), {1, 2, 3, 4, 5}, 1e-4);
      }
    }
    Solver diagonal(from_rows(2, 2, {3, 0, 0, -7}).csr(dtype), {.device = device.name()});
    CHECK_CLOSE(diagonal.solve(Vector{1, 1}), {1.0 / 3, -1.0 / 7});
    CHECK(diagonal.report().iterations == 0);
  });
}

TEST_CASE("at size, Dirichlet rows cost about as many iterations as the symmetric form") {
  const Model model = with_dirichlet_rows(poisson(64), 64, -2);
  Model symmetric = model;
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    if (model.col_indices[k] < 64 && model.row_indices[k] >= 64) symmetric.values[k] = 0;
  }
  const Values answer = random_values(4096, Dtype::float64, 1);
  on_each_device([&](Device device) {
    for (const char* preconditioner : {"auto", "jacobi", "none"}) {
      const auto iterations_for = [&](const Model& form) {
        Solver solver(form.csr(), {.preconditioner = preconditioner, .device = device.name()});
        const Values x = values_of(solver.solve(make_vector(Reference(form).times(answer))));
        CHECK(solver.report().method == "cg");
        CHECK_CLOSE(x, answer, 1e-5);
        CHECK(std::equal(x.begin(), x.begin() + 64, answer.begin()));
        return solver.report().iterations;
      };
      CHECK(iterations_for(model) <= iterations_for(symmetric) + 2);
    }
  });
}

TEST_CASE("an update that changes symmetry, sign or Dirichlet rows chooses again") {
  const Model plain = convection(40, 0);
  Model fixed = plain;
  for (std::size_t k = 0; k < plain.values.size(); ++k) {
    if (plain.row_indices[k] < 40 && plain.row_indices[k] != plain.col_indices[k])
      fixed.values[k] = 0;
  }
  const Values answer = random_values(1600, Dtype::float64, 1);
  on_each_device([&](Device device) {
    for (const char* reuse : {"auto", "keep"}) {
      Solver solver(plain.csr(), {.device = device.name(), .reuse = reuse});
      for (const auto& [model, method] : {std::pair(convection(40, 1), "bicgstab"),
                                          {plain.scaled(-1), "cg"},
                                          {plain, "cg"},
                                          {fixed, "cg"}}) {
        solver.update(make_vector(model.values));
        CHECK(solver.report().method == method);
        CHECK_CLOSE(solver.solve(make_vector(Reference(model).times(answer))), answer, 1e-5);
      }
    }
  });
}

TEST_SUITE_END();
