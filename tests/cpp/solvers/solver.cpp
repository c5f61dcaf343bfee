#include "cpp/common.hpp"

TEST_SUITE_BEGIN("solver");

namespace {

double default_rtol(Dtype dtype) { return is_single(dtype) ? 1e-5 : 1e-8; }

Values column_of(const Dense& dense, Index col) { return values_of(dense.view().columns(col)); }

}  // namespace

TEST_CASE("CG matches Eigen's Cholesky, and the report tells the truth") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (Index n : {3, 33, 200}) {
      const Model model = random_definite(n, dtype, 1);
      const Reference reference(model);
      const Values b = random_values(n, dtype, 2);
      const Values expected = reference.solve(b);
      for (const std::string preconditioner : {"none", "jacobi"}) {
        INFO(n, " rows, preconditioner ", preconditioner);
        Solver solver(model.csr(dtype),
                      {.method = "cg", .preconditioner = preconditioner, .device = device.name()});
        CHECK(solver.rows() == n);
        CHECK(solver.dtype() == dtype);
        CHECK(solver.device() == device);
        CHECK(solver.report().reason.empty());
        CHECK(solver.report().setup_seconds > 0);

        const Vector x = solver.solve(make_vector(b, dtype));
        CHECK(x.dtype() == dtype);
        CHECK_CLOSE(x, expected, 20 * default_rtol(dtype));

        const Report report = solver.report();
        CHECK(report.converged);
        CHECK(report.reason == "tolerance");
        CHECK(report.method == "cg");
        CHECK(report.preconditioner == preconditioner);
        CHECK(report.device == device.name());
        CHECK(!report.message.empty());
        CHECK(report.solve_seconds > 0);
        CHECK(report.iterations >= 1);
        CHECK(report.iterations <= n + 1);
        CHECK(report.residual <= default_rtol(dtype));
        CHECK(std::abs(report.residual - reference.residual(b, values_of(x))) <=
              rounding(dtype) / 20);
        CHECK(report.columns.size() == 1);
        REQUIRE(std::ssize(report.history) == report.iterations + 1);
        // A row with nothing beside its diagonal is solved before the first iteration.
        CHECK(report.history.front() == doctest::Approx(1).epsilon(n < 200 ? 1e-6 : 1e-2));
        CHECK(report.history.back() <= default_rtol(dtype));
      }
    }
  });
}

TEST_CASE("CG takes as many iterations as theory says") {
  on_each_device([](Device device) {
    // Blocks s [[2, 1], [1, 2]] with s = 1 or 2 have four eigenvalues, and Jacobi makes them two.
    Model blocks{300, 300};
    for (Index i = 0; i < 300; ++i) {
      const auto s = static_cast<double>(1 + i / 2 % 2);
      blocks.add(i, i, 2 * s);
      blocks.add(i, i ^ 1, s);
    }
    for (const auto& [name, iterations] : {std::pair("none", 4), {"jacobi", 2}}) {
      Solver solver(blocks.csr(), {.preconditioner = name, .device = device.name()});
      solver.solve(make_vector(random_values(300, Dtype::float64, 1)));
      CHECK(solver.report().iterations == iterations);
    }
  });
}

TEST_CASE("b converts to the matrix's type, and x lives where b lives") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    Solver solver(tridiagonal(5).csr(dtype), {.device = device.name()});
    for (Device home : {Device(), device}) {
      const Vector x = solver.solve(make_vector({0, 0, 0, 0, 6}, Dtype::float32, home));
      CHECK(x.device() == home);
      CHECK(x.dtype() == dtype);
      CHECK_CLOSE(x, {1, 2, 3, 4, 5}, 1e-5);
    }
    Solver moved = std::move(solver);
    CHECK_CLOSE(moved.solve(Vector{6, 0, 0, 0, 0}), {5, 4, 3, 2, 1}, 1e-5);
  });
}

TEST_CASE("rtol and atol decide where a solve stops") {
  const Model model = poisson(20);
  const Reference reference(model);
  const Values b(400, 1);
  on_each_device([&](Device device) {
    const auto residual_with = [&](double rtol, double atol) {
      const SolverOptions options{
          .method = "cg", .device = device.name(), .rtol = rtol, .atol = atol};
      return reference.residual(b, values_of(solve(model.csr(), make_vector(b), options)));
    };
    for (double tolerance : {1e-2, 1e-6, 1e-11}) {
      // |b| is 20.
      for (double residual : {residual_with(tolerance, 0), residual_with(0, 20 * tolerance)}) {
        CHECK(residual <= tolerance);
        CHECK(residual > tolerance / 100);
      }
    }
  });
}

TEST_CASE("many right-hand sides, each as if it were alone") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Index n = 70;
    const Model model = random_definite(n, dtype, 3);
    const Reference reference(model);
    Solver solver(model.csr(dtype), {.device = device.name()});
    for (Index k : {3, 33, 1, 70, 2}) {
      CAPTURE(k);
      const Layout layout = k % 2 == 0 ? Layout::column_major : Layout::row_major;
      Dense b = make_dense(n, k, random_values(n * k, dtype, 4), dtype, device, layout);
      for (Index col = 0; col < k; ++col) scal(std::pow(1e3, col % 3), b.view().columns(col));
      const Dense x = solver.solve(b);
      const Report report = solver.report();
      REQUIRE(x.cols() == k);
      REQUIRE(std::ssize(report.columns) == k);
      Index most = 0;
      double worst = 0;
      for (Index col = 0; col < k; ++col) {
        const Outcome& outcome = report.columns[col];
        CHECK(outcome.converged);
        CHECK(reference.residual(column_of(b, col), column_of(x, col)) <=
              1.1 * default_rtol(dtype));
        most = std::max(most, outcome.iterations);
        worst = std::max(worst, outcome.residual);
      }
      CHECK(report.iterations == most);
      CHECK(report.residual == worst);
      solver.solve(Vector(b.view().columns(k - 1)));
      CHECK(std::abs(solver.report().iterations - report.columns.back().iterations) <= 1);
    }
  });
}

TEST_CASE("several right-hand sides on a larger grid") {
  const Model model = poisson(70);
  const Reference reference(model);
  const Dense b = make_dense(4900, 3, random_values(3 * 4900, Dtype::float64, 5));
  on_each_device([&](Device device) {
    const Dense x = Solver(model.csr(), {.device = device.name()}).solve(b);
    for (Index col = 0; col < 3; ++col) {
      CHECK(reference.residual(column_of(b, col), column_of(x, col)) <= 1.001e-8);
    }
  });
}

TEST_CASE("with nothing to do a solve takes no iteration") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const std::string method : {"auto", "cg", "minres", "bicgstab", "gmres"}) {
      CAPTURE(method);
      Solver solver(tridiagonal(5).csr(dtype), {.method = method, .device = device.name()});
      const auto check_idle = [&] {
        CHECK(solver.report().converged);
        CHECK(solver.report().iterations == 0);
        CHECK(solver.report().residual == 0);
      };
      const Vector exact = {1, 2, 3, 4, 5};
      CHECK_CLOSE(solver.solve(Vector(5)), Values(5), 0);
      check_idle();
      CHECK_CLOSE(solver.solve(Vector(5), exact), Values(5), 0);
      check_idle();
      CHECK_CLOSE(solver.solve(Vector{0, 0, 0, 0, 6}, exact), {1, 2, 3, 4, 5}, 0);
      check_idle();
      CHECK(solver.solve(Dense(5, 0)).rows() == 5);
      check_idle();

      const Dense x = solver.solve(make_dense(5, 2, {0, 0, 0, 0, 0, 0, 0, 0, 0, 6}));
      CHECK_CLOSE(x, {0, 1, 0, 2, 0, 3, 0, 4, 0, 5}, 1e-5);
      CHECK(solver.report().columns.at(0).iterations == 0);
      CHECK(solver.report().columns.at(0).residual == 0);
      if (method == "cg") CHECK(solver.report().columns.at(1).iterations == 5);
    }

    CHECK(solve(Model{}.csr(dtype), Vector(), {.device = device.name()}).size() == 0);
  });
}

TEST_CASE("a good guess saves iterations") {
  on_each_device([](Device device) {
    const Csr a = poisson(20).csr();
    const Dense b = make_dense(400, 2, random_values(800, Dtype::float64, 6));
    const Dense guess = Solver(a, {.method = "cg", .device = device.name(), .rtol = 1e-6}).solve(b);
    Solver solver(a, {.method = "cg", .device = device.name()});
    const Values from_zero = values_of(solver.solve(b));
    const Index iterations = solver.report().iterations;
    CHECK_CLOSE(solver.solve(b, guess.to(device)), from_zero, 1e-6);
    CHECK(solver.report().iterations < 3 * iterations / 4);
    CHECK(solver.report().history.at(0) <= 1e-6);
  });
}

TEST_CASE("solve_into takes any placement, and x may be b or x0") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    Solver solver(tridiagonal(3).csr(dtype), {.device = device.name()});
    const Values bs = {0, 4, 0, 0, 4, 0};
    const Values expected = {1, 3, 2, 2, 3, 1};
    for (Device home : {Device(), device}) {
      for (Placement placement : all_placements) {
        Placed b(3, 2, bs, placement, dtype, home);
        Placed x(3, 2, Values(6, not_a_number), placement, dtype, device);
        CHECK(solver.solve_into(b, x).converged);
        CHECK_CLOSE(x.values(), expected, 1e-5);
        CHECK_CLOSE(b.values(), bs, 0);
        scal(2, x);
        solver.solve_into(b, x, x);
        CHECK_CLOSE(x.values(), expected, 1e-5);
        solver.solve_into(b, b);
        CHECK_CLOSE(b.values(), expected, 1e-5);
      }
    }
  });
}

TEST_CASE("update takes values in the caller's order, duplicates included") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Csr a(2, 2, make_vector({1, 1, 3, 2, 1}, dtype), Indices{1, 0, 0, 1, 0},
                Indices{0, 3, 5});
    for (const std::string preconditioner :
         {"auto", "none", "jacobi", "block_jacobi", "chebyshev", "ilu", "ic", "amg"}) {
      CAPTURE(preconditioner);
      Solver solver(a, {.preconditioner = preconditioner, .device = device.name()});
      CHECK_CLOSE(solver.solve(Vector{6, 5}), {1, 2}, 1e-5);
      solver.update(Reals{-1, 5, 3, 3, -1});
      CHECK_CLOSE(solver.solve(Vector{6, 5}), {1, 2}, 1e-5);
      CHECK_CLOSE(solver.solve(Vector{7, 2}), {1, 1}, 1e-5);
      solver.update(from_rows(2, 2, {2, 1, 1, 3}).csr(dtype, device));
      CHECK_CLOSE(solver.solve(Vector{4, 7}), {1, 2}, 1e-5);
      solver.update(make_vector({1, 1, 3, 2, 1}, dtype, device));
      CHECK_CLOSE(solver.solve(Vector{5, 3}), {1, 1}, 1e-5);
    }
    CHECK_CLOSE(a.to_dense(), {4, 1, 1, 2}, 0);
  });
}

TEST_CASE("after an update a solver acts like a new one") {
  const Model constant = poisson(70);
  Model varying = constant;
  for (std::size_t k = 0; k < varying.values.size(); ++k) {
    varying.values[k] *=
        static_cast<double>((1 + varying.row_indices[k] % 7) * (1 + varying.col_indices[k] % 7));
  }
  const Model negative = constant.scaled(-3);
  on_each_device([&](Device device) {
    for (const char* preconditioner : {"jacobi", "auto"}) {
      const SolverOptions options{.preconditioner = preconditioner,
                                  .device = device.name(),
                                  .rtol = 1e-6,
                                  .reuse = "rebuild"};
      const Vector b = Vector::ones(4900);
      const Csr a = constant.csr(Dtype::float64, device);
      const Vector product = a * b.to(device);
      Solver solver(a, options);
      solver.solve(b);
      for (const Model* model : {&std::as_const(varying), &negative, &constant, &negative}) {
        solver.update(make_vector(model->values));
        CHECK(same_bits(solver.solve(b), solve(model->csr(), b, options)));
      }
      CHECK(same_bits(a * b.to(device), product));
    }
  });
}

TEST_CASE("progress sees the iterations, and can cancel or throw") {
  on_each_device([](Device device) {
    std::function<bool(const Progress&)> watch;
    Solver solver(tridiagonal(2000).csr(),
                  {.preconditioner = "jacobi",
                   .device = device.name(),
                   .callback = [&](const Progress& p) { return watch(p); }});
    const Vector b = Vector::ones(2000);

    watch = [](const Progress&) { return false; };
    const Report cancelled = failure_of([&] { solver.solve(b); }).report();
    CHECK(cancelled.reason == "cancelled");
    CHECK(cancelled.iterations < 1000);

    watch = [](const Progress&) -> bool { throw std::out_of_range("from the callback"); };
    CHECK_ERROR(std::out_of_range, solver.solve(b), "from the callback");

    std::vector<Progress> seen;
    watch = [&](const Progress& progress) {
      seen.push_back(progress);
      return true;
    };
    solver.solve(b);
    const Report report = solver.report();
    REQUIRE(seen.size() >= 2);
    CHECK(std::ranges::is_sorted(seen, {}, &Progress::iterations));
    for (const Progress& progress : seen) {
      CHECK(progress.residual == doctest::Approx(report.history.at(progress.iterations)));
    }
  });
}

TEST_CASE("options are set from text") {
  SolverOptions options;
  options.set("method", "cg");
  options.set("preconditioner", "none");
  options.set("device", "cpu");
  options.set("rtol", "1e-3");
  options.set("atol", "0.5");
  options.set("maxiter", "12");
  options.set("nullspace", "constant");
  options.set("block_size", "3");
  options.set("coarsening", "classical");
  options.set("smoother", "l1_jacobi");
  options.set("precision", "double");
  options.set("reuse", "keep");
  for (const char* name :
       {"nullspace", "block_size", "coarsening", "smoother", "precision", "reuse"}) {
    CHECK_ERROR(ValueError, options.set(name, "17"), name, "17");
  }
  CHECK_ERROR(ValueError, options.set("tolerance", "1"), "tolerance", "rtol");
  for (const char* text : {"small", "1e-3x", "", "-1", "nan"}) {
    CHECK_ERROR(ValueError, options.set("rtol", text), "rtol", text);
  }
  CHECK_ERROR(ValueError, options.set("maxiter", "2.5"), "maxiter", "2.5");
  CHECK_ERROR(ValueError, options.set("method", "guess"), "guess", "cg");
  CHECK(options.method == "cg");
  CHECK(std::get<std::string>(options.preconditioner) == "none");
  CHECK(options.device == "cpu");
  CHECK(options.rtol.value_or(0) == 1e-3);
  CHECK(options.atol == 0.5);
  CHECK(options.maxiter.value_or(0) == 12);
  CHECK(std::get<std::string>(options.nullspace) == "constant");
  CHECK(options.block_size == 3);
  CHECK(options.coarsening == "classical");
  CHECK(options.smoother == "l1_jacobi");
  CHECK(options.precision == "double");
  CHECK(options.reuse == "keep");
}

TEST_SUITE_END();
