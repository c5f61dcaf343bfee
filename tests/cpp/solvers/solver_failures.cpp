// Input that a solver must refuse, and solves that must not be called a success.
#include "cpp/common.hpp"

TEST_SUITE_BEGIN("solver");

TEST_CASE("bad options are refused by name") {
  const Csr a = tridiagonal(3).csr();
  CHECK_ERROR(ValueError, Solver(a, {.method = "guess"}), "method", "guess", "cg");
  CHECK_ERROR(ValueError, Solver(a, {.preconditioner = "luck"}), "luck", "jacobi");
  CHECK_ERROR(ValueError, Solver(a, {.device = "tpu"}), "tpu");
  CHECK_ERROR(DeviceError, Solver(a, {.device = "cuda:999"}), why_no_cuda());
  CHECK_ERROR(ValueError, Solver(a, {.rtol = -1}), "rtol", "-1");
  CHECK_ERROR(ValueError, Solver(a, {.rtol = not_a_number}), "rtol");
  CHECK_ERROR(ValueError, Solver(a, {.atol = -1}), "atol", "-1");
  CHECK_ERROR(ValueError, Solver(a, {.maxiter = -1}), "maxiter", "-1");
}

TEST_CASE("a matrix that CG does not suit is refused, with the reason") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const auto set_up = [&](const Model& model) {
      return Solver(model.csr(dtype),
                    {.method = "cg", .preconditioner = "jacobi", .device = device.name()});
    };
    const std::string symmetric = is_complex(dtype) ? "Hermitian" : "symmetric";
    CHECK_ERROR(ValueError, set_up(Model{3, 5}), "square", "3", "5");
    CHECK_ERROR(ValueError, set_up(from_rows(2, 2, {2, 1, -1, 2})), symmetric, "0", "1");
    CHECK_ERROR(ValueError, set_up(from_rows(3, 3, {2, 1, 0, 1, 2, 0, 1, 0, 2})), symmetric);
    CHECK_ERROR(ValueError, set_up(from_rows(2, 2, {2, 1, 1, -2})), "definite");
    if (is_complex(dtype)) {
      CHECK_ERROR(ValueError, set_up(from_rows(2, 2, {2, 1i, 1i, 2})), symmetric);
      CHECK_ERROR(ValueError, set_up(from_rows(2, 2, {2.0 + 1i, 1, 1, 2})), symmetric);
    }
    Model saddle = from_rows(3, 3, {2, 0, 1, 0, 2, 1, 1, 1, 0});
    CHECK_ERROR(ValueError, set_up(saddle), "diagonal", "row 2");
    saddle.add(2, 2, 0);
    CHECK_ERROR(ValueError, set_up(saddle), "diagonal", "row 2");
    for (double value : {not_a_number, infinity}) {
      Model broken = tridiagonal(50);
      broken.add(37, 38, value);
      CHECK_ERROR(ValueError, set_up(broken), "finite", "37", "38");
    }
  });
}

TEST_CASE("a bad right-hand side or guess is refused at once, and x is left alone") {
  on_each_device([](Device device) {
    Solver solver(tridiagonal(5).csr(), {.device = device.name()});
    const Vector b = {0, 0, 0, 0, 6};
    Vector x = Vector::ones(5, Dtype::float64, device);
    CHECK_ERROR(ValueError, solver.solve_into(Vector(4), x), "b", "4", "5");
    CHECK_ERROR(ValueError, solver.solve_into(b, x, Vector(7)), "x0", "7", "5");
    CHECK_ERROR(ValueError, solver.solve_into(Dense(5, 2), x), "x", "2");
    CHECK_ERROR(TypeError, solver.solve_into(b.astype(Dtype::complex128), x), "complex128");
    for (double value : {not_a_number, infinity}) {
      const Vector broken = {1, 1, 1, value, 1};
      CHECK_ERROR(ValueError, solver.solve_into(broken, x), "b", "finite", "3");
      CHECK_ERROR(ValueError, solver.solve_into(b, x, broken), "x0", "finite", "3");
    }
    CHECK_CLOSE(x, Values(5, 1), 0);
    Vector single(5, Dtype::float32);
    CHECK_ERROR(TypeError, solver.solve_into(b, single), "float32", "float64");
    CHECK_CLOSE(solver.solve(b), {1, 2, 3, 4, 5}, 1e-8);
  });
}

TEST_CASE("a refused update leaves the old values in force") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    Solver solver(from_rows(3, 3, {4, 1, 0, 1, 2, 0, 0, 0, 1}).csr(dtype),
                  {.method = "cg", .device = device.name()});
    const Vector b = {6, 5, 3};
    const Vector before = solver.solve(b);
    CHECK_ERROR(ValueError, solver.update(Reals{1, 2, 3}), "3", "5");
    CHECK_ERROR(ValueError, solver.update(Reals{9, 1, 1, not_a_number, 1}), "finite");
    CHECK_ERROR(ValueError, solver.update(Reals{9, 1, 1, 0, 1}), "row 1");
    CHECK_ERROR(ValueError, solver.update(Reals{9, 1, 2, 9, 1}),
                is_complex(dtype) ? "Hermitian" : "symmetric");
    CHECK_ERROR(ValueError, solver.update(from_rows(3, 3, {4, 0, 1, 0, 2, 0, 1, 0, 1}).csr(dtype)),
                "pattern");
    CHECK_ERROR(ValueError, solver.update(tridiagonal(4).csr(dtype)), "pattern");
    CHECK(same_bits(solver.solve(b), before));
  });
}

TEST_CASE("the cap on iterations is exact, and the error carries the iterate") {
  const Model model = poisson(30);
  const Reference reference(model);
  const Values b = random_values(900, Dtype::float64, 1);
  on_each_device([&](Device device) {
    for (Index cap : {0, 1, 7, 33}) {
      CAPTURE(cap);
      Solver solver(model.csr(), {.method = "cg", .device = device.name(), .maxiter = cap});
      Vector x(900);
      const ConvergenceError error = failure_of([&] { solver.solve_into(make_vector(b), x); });
      const Report& report = error.report();
      CHECK(!report.converged);
      CHECK(report.reason == "maxiter");
      CHECK(report.iterations == cap);
      CHECK(report.message == error.what());
      CHECK(report.residual == doctest::Approx(reference.residual(b, values_of(x))));
      CHECK((report.residual < 0.99) == (cap > 0));
      CHECK(same_bits(error.x(), x));
      CHECK(solver.report().reason == "maxiter");
    }
  });
}

TEST_CASE("one column that fails does not spoil the others") {
  on_each_device([](Device device) {
    Solver solver(from_rows(3, 3, {2, -1, 0, -1, 2, 0, 0, 0, 4}).csr(),
                  {.preconditioner = "jacobi", .device = device.name(), .maxiter = 1});
    const auto error = failure_of([&] { solver.solve(make_dense(3, 2, {0, 1, 0, 0, 8, 0})); });
    CHECK(error.report().reason == "maxiter");
    CHECK(error.report().columns.at(0).converged);
    CHECK(!error.report().columns.at(1).converged);
    CHECK_CLOSE(error.x().view().columns(0), {0, 0, 2});
  });
}

TEST_CASE("an indefinite matrix with a positive diagonal is found out") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    // Each 2 x 2 minor is definite, and ones is an eigenvector of -0.5.
    const Model model = from_rows(3, 3, {1, -0.75, -0.75, -0.75, 1, -0.75, -0.75, -0.75, 1});
    const auto error = failure_of([&] {
      solve(model.csr(dtype), {1, 1, 1}, {.method = "cg", .device = device.name()});
    });
    CHECK(error.report().reason == "indefinite");
    CHECK(std::isfinite(nrm2(error.x())));
  });
}

TEST_CASE("a tolerance beyond float32 fails, and says so") {
  const Csr a = poisson(256).csr(Dtype::float32);
  on_each_device([&](Device device) {
    const Vector b = Vector::ones(a.rows(), Dtype::float32);
    const auto error = failure_of([&] { solve(a, b, {.device = device.name(), .rtol = 1e-6}); });
    CHECK(error.report().reason == "precision_limit");
    CHECK(error.report().residual > 1e-4);
    CHECK(error.report().residual < 1e-2);
    CHECK_ERROR(ConvergenceError, throw error, "float32");
  });
}

TEST_CASE("under the default tolerance a residual at its rounding floor succeeds") {
  on_each_device([](Device device) {
    Solver solver(poisson(100).csr(Dtype::float32), {.device = device.name()});
    solver.solve(Vector::ones(10'000));
    CHECK(solver.report().reason == "precision_limit");
    CHECK(solver.report().residual > 1e-5);
    CHECK(solver.report().residual < 1e-3);
  });
}

TEST_CASE("a singular system is solved if it is consistent, and fails if not") {
  on_each_device([](Device device) {
    Solver solver(neumann(4).csr(), {.device = device.name()});
    CHECK_CLOSE(solver.solve(Vector{1, 0, 0, -1}), {1.5, 0.5, -0.5, -1.5}, 1e-8);
    const auto error = failure_of([&] { solver.solve(Vector::ones(4)); });
    CHECK(error.report().residual >= 0.999);
    CHECK(std::isfinite(nrm2(error.x())));
  });
}

TEST_SUITE_END();
