// Each method and preconditioner by name, and the limits on a solve.
#include <thread>

#include "solver_models.hpp"

TEST_SUITE_BEGIN("solver");

TEST_CASE("each method works with each preconditioner, before and after an update") {
  const Model model = poisson(14);
  const Model later = shifted(model, 0.5).scaled(-2);
  on_each_device_and_dtype([&](Device device, Dtype dtype) {
    const Values b = random_values(196, dtype, 1);
    for (const std::string method : {"cg", "minres", "bicgstab", "gmres"}) {
      Index unaided = 0;
      for (const std::string name :
           {"none", "jacobi", "block_jacobi", "chebyshev", "ilu", "ic", "amg"}) {
        INFO(method, " with ", name);
        Solver solver(model.csr(dtype),
                      {.method = method, .preconditioner = name, .device = device.name()});
        const double tolerance = is_single(dtype) ? 1e-3 : 1e-6;
        CHECK_CLOSE(solver.solve(make_vector(b, dtype)), Reference(model).solve(b), tolerance);
        const Report report = solver.report();
        REQUIRE(report.attempts.size() == 1);
        CHECK(report.attempts[0].method == method);
        CHECK(report.attempts[0].preconditioner == name);
        CHECK(report.attempts[0].iterations == report.iterations);
        if (name == "none") unaided = report.iterations;
        if (name != "none" && !name.ends_with("jacobi")) CHECK(report.iterations < unaided);

        solver.update(later.csr(dtype));
        CHECK(Reference(later).residual(b, values_of(solver.solve(make_vector(b, dtype)))) <=
              tolerance / 50);
      }
    }
  });
}

TEST_CASE("a choice that the matrix does not suit is refused, with the reason") {
  on_each_device([](Device device) {
    const auto set_up = [&](const Model& model, const char* method, const char* name) {
      return Solver(model.csr(),
                    {.method = method, .preconditioner = name, .device = device.name()});
    };
    const Model both_signs = from_rows(2, 2, {2, 1, 1, -2});
    CHECK_ERROR(ValueError, set_up(convection(3, 1), "minres", "auto"), "symmetric", "gmres");
    CHECK_ERROR(ValueError, set_up(convection(3, 1), "gmres", "ic"), "symmetric", "ilu");
    CHECK_ERROR(ValueError, set_up(both_signs, "auto", "ic"), "indefinite", "row 1");
    CHECK_ERROR(ValueError, set_up(both_signs, "minres", "amg"), "definite preconditioner");
    CHECK_ERROR(ValueError, set_up(saddle_point(2), "gmres", "chebyshev"), "row 4");
    CHECK_ERROR(ValueError, set_up(both_signs, "direct", "ilu"), "direct", "no preconditioner");
    CHECK_CLOSE(set_up(both_signs, "minres", "jacobi").solve(Vector{4, -3}), {1, 2}, 1e-8);
  });
}

TEST_CASE("an unknown option or value gets the nearest right name") {
  SolverOptions options;
  CHECK_ERROR(ValueError, options.set("maxitre", "3"), "did you mean \"maxiter\"");
  CHECK_ERROR(ValueError, options.set("tol", "3"), "did you mean \"rtol\"");
  CHECK_ERROR(ValueError, options.set("precond", "ilu"), "did you mean \"preconditioner\"");
  CHECK_ERROR(ValueError, options.set("method", "GMRES"), "did you mean \"gmres\"");
  CHECK_ERROR(ValueError, options.set("method", "cholesky"), "did you mean \"direct\"");
  CHECK_ERROR(ValueError, options.set("preconditioner", "ilu0"), "did you mean \"ilu\"");
  CHECK(!error_mismatch([&] { options.set("method", "zzzzzzz"); }, &is_a<ValueError>, {"mean"})
             .empty());
  for (const char* text : {"0", "1001"}) {
    CHECK_ERROR(ValueError, options.set("restart", text), "restart", text);
  }
  for (const char* text : {"-1", "nan", "soon"}) {
    CHECK_ERROR(ValueError, options.set("time_limit", text), "time_limit", text);
  }
  options.set("restart", "7");
  options.set("time_limit", "2.5");
  CHECK(options.restart == 7);
  CHECK(options.time_limit.value_or(0) == 2.5);
}

TEST_CASE("a refused option is quoted briefly, with every character visible") {
  SolverOptions options;
  CHECK_ERROR(ValueError, options.set(std::string("rtol\0", 5), "1"), "rtol\\x00\": the choices");
  CHECK_ERROR(ValueError, options.set("method", std::string(9000, 'x')), "x...\": the choices");
  CHECK_ERROR(ValueError, options.set("device", "cpu\r"), "\"cpu\\x0d\"");
  CHECK_ERROR(ValueError, options.set("rtol", "1\xff"), "\"1\\xff\"");
  CHECK_ERROR(ValueError, options.set("rtol", "+-0"), "must be a number");
  CHECK_ERROR(ValueError, options.set("rtol", "1e-400"), "range of float64");
  CHECK_ERROR(ValueError, options.set("maxiter", "9223372036854775808"), "range of int64");
}

TEST_CASE("GMRES stops at a cap inside a restart, and a long enough cycle solves the system") {
  on_each_device([](Device device) {
    Values b(50);
    b[0] = 1;
    SolverOptions options{.method = "gmres", .device = device.name(), .maxiter = 12, .restart = 5};
    const auto error = failure_of([&] { solve(cyclic_shift(50).csr(), make_vector(b), options); });
    CHECK(error.report().residual == doctest::Approx(1));
    CHECK(error.report().iterations <= 12);

    options.maxiter = options.restart = 50;
    Values expected(50);
    expected[49] = 1;
    CHECK_CLOSE(solve(cyclic_shift(50).csr(), make_vector(b), options), expected, 1e-12);
  });
}

TEST_CASE("the direct method pivots past a weak diagonal, and factors new values") {
  Values answer;
  for (int i = 1; i <= 100; ++i) answer.emplace_back(i);
  on_each_device([&](Device device) {
    for (const char* method : {"direct", "auto"}) {
      Solver solver(shifted(cyclic_shift(100), 1e-14).csr(),
                    {.method = method, .device = device.name()});
      for (double shift : {1e-14, 3.0}) {
        const Model model = shifted(cyclic_shift(100), shift);
        if (shift > 1) solver.update(model.csr());
        CHECK_CLOSE(solver.solve(make_vector(Reference(model).times(answer))), answer,
                    shift > 1 ? 1e-7 : 1e-12);
        if (shift < 1) CHECK(solver.report().method == "direct");
        CHECK(std::ssize(solver.report().history) == solver.report().iterations + 1);
      }
    }
  });
}

TEST_CASE("the time limit ends a solve with its best iterate") {
  const Model model = poisson(40);
  const Values b = random_values(1600, Dtype::float64, 1);
  on_each_device([&](Device device) {
    const auto at_once = failure_of(
        [&] { solve(model.csr(), make_vector(b), {.device = device.name(), .time_limit = 0}); });
    CHECK(at_once.report().reason == "time_limit");
    CHECK(at_once.report().iterations == 0);
    CHECK_ERROR(ConvergenceError, throw at_once, "time_limit", "raise");

    // The callback uses up the time, once there is something to show.
    const auto dawdle = [](const Progress& now) {
      if (now.residual < 0.1) std::this_thread::sleep_for(std::chrono::milliseconds(600));
      return true;
    };
    Solver solver(model.csr(), {.preconditioner = "jacobi",
                                .device = device.name(),
                                .time_limit = 0.5,
                                .callback = dawdle});
    const auto late = failure_of([&] { solver.solve(make_vector(b)); });
    CHECK(late.report().reason == "time_limit");
    CHECK(late.report().attempts.at(0).reason == "time_limit");
    CHECK(late.report().residual ==
          doctest::Approx(Reference(model).residual(b, values_of(late.x()))));
    CHECK((late.report().residual != 1) == (late.report().iterations > 0));
    CHECK(solve(model.csr(), make_vector(b), {.device = device.name(), .time_limit = 1e3}).size() ==
          1600);
  });
}

TEST_CASE("a huge finite guess is dropped") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const char* method : {"auto", "cg", "gmres"}) {
      Solver solver(tridiagonal(5).csr(dtype), {.method = method, .device = device.name()});
      for (double size : {1e30, 1e300, -1.7e308}) {
        CHECK_CLOSE(solver.solve(Vector{0, 0, 0, 0, 6}, Vector{size, -size, size, 1, size}),
                    {1, 2, 3, 4, 5}, 1e-4);
      }
      Solver singular(neumann(4).csr(dtype), {.method = method, .device = device.name()});
      CHECK_CLOSE(singular.solve(Vector{1, 0, 0, -1}, Vector{1e300, 1e300, 1e300, 1e300}),
                  {1.5, 0.5, -0.5, -1.5}, 1e-4);
    }
  });
}

TEST_CASE("each kind of preconditioner stands alone, and a solver takes it") {
  const Model model = poisson(20);
  const Vector b = make_vector(random_values(400, Dtype::float64, 1));
  on_each_device([&](Device device) {
    for (const std::string kind : {"jacobi", "block_jacobi", "chebyshev", "ilu", "ic", "amg"}) {
      CAPTURE(kind);
      Preconditioner m = preconditioner(model.csr(), kind, {.device = device.name()});
      Solver named(model.csr(), {.preconditioner = kind, .device = device.name(), .rtol = 1e-8});
      Solver given(model.csr(), {.preconditioner = m, .rtol = 1e-8});
      CHECK(given.device() == device);
      CHECK_CLOSE(given.solve(b), values_of(named.solve(b)), 1e-6);
      CHECK(given.report().method == named.report().method);
      CHECK(given.report().preconditioner == "operator");
      CHECK(std::abs(given.report().iterations - named.report().iterations) <= 3);

      const Values before = values_of(m.apply(b));
      const LinearOperator shared = m;
      m.update(model.scaled(2).csr());
      Vector z(400, Dtype::float64, device);
      shared.apply_into(b.to(device), z);
      CHECK_CLOSE(z, reference::combine(0.5, before, 0, before), 1e-5);
    }
  });
}

TEST_SUITE_END();
