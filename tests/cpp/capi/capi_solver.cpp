// sparsa.h: solvers.
#include <stdexcept>

#include "capi_support.hpp"
#include "support/reference.hpp"

namespace capi {
namespace {

using support::Values;

/// The matrix is freed before the solver is used.
Solver make_solver(const support::Model& model, const Options& options,
                   sparsa_dtype dtype = SPARSA_FLOAT64) {
  Solver solver;
  REQUIRE_OK(sparsa_solver_create(make_csr(model, dtype, SPARSA_CPU), options, solver.out()));
  return solver;
}

TEST_CASE("C: a solve agrees with Eigen, and its report and history describe it") {
  support::on_each_device_and_dtype([](sparsa::Device where, sparsa::Dtype type) {
    const sparsa_device device = device_for(where);
    const sparsa_dtype dtype = dtype_for(type);
    const double rtol = support::is_single(type) ? 1e-5 : 1e-11;
    const support::Model model = support::random_definite(60, type, 1);
    const Values rhs = support::random_values(60, type, 2);
    const Options options = options_on(device);
    REQUIRE_OK(
        sparsa_solver_options_set(options, "rtol", support::is_single(type) ? "1e-5" : "1e-11"));
    REQUIRE_OK(sparsa_solver_options_set(options, "preconditioner", "jacobi"));
    const Solver solver = make_solver(model, options, dtype);

    const Array x(Values(60), dtype, device);
    auto report = sized<sparsa_report>();
    REQUIRE_OK(sparsa_solver_solve(solver, Array(rhs, dtype, device), x, nullptr, &report));
    CHECK_CLOSE(values_of(x), support::Reference(model).solve(rhs), 100 * rtol);
    CHECK(report.converged == 1);
    CHECK(report.residual > 0);
    CHECK(report.residual <= rtol);
    CHECK(report.tolerance == doctest::Approx(rtol).scale(0));
    CHECK(report.columns == 1);
    CHECK(report.setup_seconds > 0);
    CHECK(report.solve_seconds > 0);
    CHECK(std::string(report.reason) == "tolerance");
    CHECK(std::string(report.method) == "cg");
    CHECK(std::string(report.preconditioner) == "jacobi");
    CHECK(std::string(report.device) == where.name());
    CHECK(std::string(report.message).find(std::to_string(report.iterations)) != std::string::npos);

    auto kept = sized<sparsa_report>();
    REQUIRE_OK(sparsa_solver_report(solver, &kept));
    CHECK(kept.iterations == report.iterations);
    CHECK(kept.residual == report.residual);

    int64_t count = 0;
    double start[3] = {-1, -1, -1};
    REQUIRE_OK(sparsa_details_history(details_of(solver), start, 2, &count));
    CHECK(count == report.iterations + 1);
    CHECK(start[0] == doctest::Approx(1));
    CHECK(start[1] > 0);
    CHECK(start[2] == -1);
  });
}

TEST_CASE("C: a solver solves with the transpose") {
  on_each_device([](sparsa_device device) {
    const Solver solver = make_solver(support::from_rows(2, 2, {2, 4, 1, 1}), options_on(device));
    const Array x({2, 3}, SPARSA_FLOAT64, device);
    REQUIRE_OK(sparsa_solver_solve_op(solver, SPARSA_OP_TRANSPOSE, x, x, nullptr, nullptr));
    CHECK_CLOSE(values_of(x), {0.5, 1}, 1e-14);
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_solver_solve_op(solver, 3, x, x, nullptr, nullptr),
                 "op");
  });
}

TEST_CASE("C: several right-hand sides, each with its outcome, from x0 and in place") {
  on_each_device([](sparsa_device device) {
    const Solver solver = make_solver(support::tridiagonal(3), options_on(device));
    auto outcome = sized<sparsa_outcome>();
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_details_outcome(details_of(solver), 0, &outcome),
                 "column is 0");

    const Array b({0, 1, 0, 0, 4, 1}, SPARSA_FLOAT64, device, 2);
    const Array x0({0, 1, 0, 1, 0, 1}, SPARSA_FLOAT64, SPARSA_CPU, 2);
    REQUIRE_OK(sparsa_solver_solve(solver, b, b, x0, nullptr));
    CHECK_CLOSE(values_of(b), {1, 1, 2, 1, 3, 1}, 1e-8);
    REQUIRE_OK(sparsa_details_outcome(details_of(solver), 0, &outcome));
    CHECK(outcome.converged == 1);
    CHECK(outcome.iterations == 1);
    REQUIRE_OK(sparsa_details_outcome(details_of(solver), 1, &outcome));
    CHECK(outcome.converged == 1);
    CHECK(outcome.iterations == 0);
    CHECK(std::string(outcome.reason) == "tolerance");
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_details_outcome(details_of(solver), 2, &outcome),
                 "column is 2");
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_details_outcome(details_of(solver), -1, &outcome),
                 "column is -1");
  });
}

TEST_CASE("C: an update takes values or a matrix, and a refused one changes nothing") {
  on_each_device([](sparsa_device device) {
    const support::Model model = support::tridiagonal(5);
    const Solver solver = make_solver(model, options_on(device));
    const Array b({0, 0, 0, 0, 6}, SPARSA_FLOAT64, SPARSA_CPU);
    const auto solution = [&] {
      const Array x(Values(5), SPARSA_FLOAT64, SPARSA_CPU);
      REQUIRE_OK(sparsa_solver_solve(solver, b, x, nullptr, nullptr));
      return values_of(x);
    };
    REQUIRE_OK(
        sparsa_solver_update(solver, Array(model.scaled(0.5).values, SPARSA_FLOAT64, device)));
    CHECK_CLOSE(solution(), {2, 4, 6, 8, 10}, 1e-8);
    REQUIRE_OK(
        sparsa_solver_update_csr(solver, make_csr(model.scaled(0.1), SPARSA_FLOAT64, device)));
    CHECK_CLOSE(solution(), {10, 20, 30, 40, 50}, 1e-8);
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_solver_update(solver, b), "13");
    CHECK_CLOSE(solution(), {10, 20, 30, 40, 50}, 1e-8);
  });
}

TEST_CASE("C: a solve that fails gives its report and its best iterate") {
  on_each_device([](sparsa_device device) {
    const support::Model model = support::poisson(20);
    const Values rhs = support::random_values(400, sparsa::Dtype::float64, 1);
    const Options options = options_on(device);
    REQUIRE_OK(sparsa_solver_options_set(options, "maxiter", "20"));
    REQUIRE_OK(sparsa_solver_options_set(options, "preconditioner", "none"));
    const Array b(rhs, SPARSA_FLOAT64, device);
    const Array x(Values(400), SPARSA_FLOAT64, device);
    auto report = sized<sparsa_report>();
    CHECK_STATUS(SPARSA_CONVERGENCE_ERROR,
                 sparsa_solver_solve(make_solver(model, options), b, x, nullptr, &report), "20");
    CHECK(report.converged == 0);
    CHECK(report.iterations == 20);
    CHECK(report.residual < 1);
    CHECK(std::string(report.reason) == "maxiter");
    CHECK(report.residual ==
          doctest::Approx(support::Reference(model).residual(rhs, values_of(x))));
  });
}

TEST_CASE("C: a progress callback sees the solve, and may cancel it or throw") {
  struct Watcher {
    enum class Wish { proceed, cancel, throw_error, throw_number } wish = Wish::cancel;
    int64_t iterations = -1;
    double residual = -1;
  };
  using Wish = Watcher::Wish;
  const sparsa_callback watch = [](void* context, int64_t iterations, double residual) -> int32_t {
    auto& watcher = *static_cast<Watcher*>(context);
    watcher.iterations = iterations;
    watcher.residual = residual;
    if (watcher.wish == Wish::throw_error) throw std::logic_error("from the callback");
    if (watcher.wish == Wish::throw_number) throw 7;
    return watcher.wish == Wish::proceed ? 1 : 0;
  };
  on_each_device([&](sparsa_device device) {
    Watcher watcher;
    const support::Model model = support::tridiagonal(4000);
    const Options options = options_on(device);
    REQUIRE_OK(sparsa_solver_options_set(options, "preconditioner", "none"));
    REQUIRE_OK(sparsa_solver_options_set_callback(options, watch, &watcher));
    const Solver solver = make_solver(model, options);
    const Array b(Values(4000, 1), SPARSA_FLOAT64, device);
    const Array x(Values(4000), SPARSA_FLOAT64, device);
    auto report = sized<sparsa_report>();

    CHECK_STATUS(SPARSA_CONVERGENCE_ERROR, sparsa_solver_solve(solver, b, x, nullptr, &report),
                 "sparsa_solver_solve");
    CHECK(std::string(report.reason) == "cancelled");
    CHECK(watcher.iterations == report.iterations);
    CHECK(watcher.residual > 0);
    watcher.wish = Wish::throw_error;
    CHECK_STATUS(SPARSA_OTHER_ERROR, sparsa_solver_solve(solver, b, x, nullptr, nullptr),
                 "from the callback");
    watcher.wish = Wish::throw_number;
    CHECK_STATUS(SPARSA_OTHER_ERROR, sparsa_solver_solve(solver, b, x, nullptr, nullptr),
                 "unknown type");
    watcher.wish = Wish::proceed;
    REQUIRE_OK(sparsa_solver_solve(solver, b, x, nullptr, nullptr));

    watcher = {};
    REQUIRE_OK(sparsa_solver_options_set_callback(options, nullptr, nullptr));
    REQUIRE_OK(sparsa_solver_solve(make_solver(model, options), b, x, nullptr, nullptr));
    CHECK(watcher.iterations == -1);
  });
}

TEST_CASE("C: each method and each preconditioner agrees with Eigen") {
  on_each_device([](sparsa_device device) {
    const support::Model model = support::poisson(12);
    const Values rhs = support::random_values(144, sparsa::Dtype::float64, 1);
    for (const auto& [method, preconditioner] :
         {std::pair<std::string, std::string>("direct", "none"),
          {"gmres", "ilu"},
          {"minres", "chebyshev"},
          {"bicgstab", "block_jacobi"},
          {"cg", "ic"}}) {
      const Options options = options_on(device);
      REQUIRE_OK(sparsa_solver_options_set(options, "method", method.c_str()));
      REQUIRE_OK(sparsa_solver_options_set(options, "preconditioner", preconditioner.c_str()));
      REQUIRE_OK(sparsa_solver_options_set(options, "restart", "10"));
      const Array x(rhs, SPARSA_FLOAT64, device);
      auto report = sized<sparsa_report>();
      REQUIRE_OK(sparsa_solver_solve(make_solver(model, options), x, x, nullptr, &report));
      CHECK_CLOSE(values_of(x), support::Reference(model).solve(rhs), 1e-6);
      CHECK(report.method == method);
      CHECK(report.preconditioner == preconditioner);
    }
  });
}

TEST_CASE("C: the report lists each attempt, and the reason for the choice") {
  on_each_device([](sparsa_device device) {
    // Its diagonal is positive, so only an iteration finds that it is indefinite.
    support::Model model = support::poisson(40);
    for (int64_t row = 0; row < 400; ++row) model.add(row, row, -1);
    const Solver solver = make_solver(model, options_on(device));
    const Values rhs = support::random_values(1600, sparsa::Dtype::float64, 1);
    const Array x(rhs, SPARSA_FLOAT64, device);
    auto report = sized<sparsa_report>();
    REQUIRE_OK(sparsa_solver_solve(solver, x, x, nullptr, &report));
    CHECK(support::Reference(model).residual(rhs, values_of(x)) <= 1e-8);
    CHECK(std::string(report.rationale).find("symmetric") != std::string::npos);
    REQUIRE(report.attempts > 1);

    auto attempt = sized<sparsa_attempt>();
    int64_t iterations = 0;
    for (int64_t index = 0; index < report.attempts; ++index) {
      REQUIRE_OK(sparsa_details_attempt(details_of(solver), index, &attempt));
      CHECK((std::string(attempt.reason) == "tolerance") == (index + 1 == report.attempts));
      iterations += attempt.iterations;
    }
    CHECK(iterations == report.iterations);
    CHECK(attempt.residual == report.residual);
    CHECK(attempt.seconds > 0);
    CHECK(std::string(attempt.method) == report.method);
    CHECK(std::string(attempt.preconditioner) == report.preconditioner);
    for (const int64_t index : {int64_t{-1}, report.attempts}) {
      CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_details_attempt(details_of(solver), index, &attempt),
                   "index is");
    }
  });
}

TEST_CASE("C: a time limit ends a solve") {
  on_each_device([](sparsa_device device) {
    const Options options = options_on(device);
    REQUIRE_OK(sparsa_solver_options_set(options, "preconditioner", "none"));
    REQUIRE_OK(sparsa_solver_options_set(options, "time_limit", "0"));
    const Solver solver = make_solver(support::tridiagonal(4000), options);
    const Array x(Values(4000, 1), SPARSA_FLOAT64, device);
    auto report = sized<sparsa_report>();
    CHECK_STATUS(SPARSA_CONVERGENCE_ERROR, sparsa_solver_solve(solver, x, x, nullptr, &report),
                 "time_limit");
    CHECK(std::string(report.reason) == "time_limit");
  });
}

TEST_CASE("C: bad options and an unsuitable matrix are refused") {
  const Options options = options_on(SPARSA_CPU);
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_solver_options_set(options, "tol", "1e-3"), "tol");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_solver_options_set(options, "rtol", "small"), "small");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_solver_options_set(options, "restrat", "5"),
               "did you mean \"restart\"");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_solver_options_set(options, "method", "gmers"),
               "did you mean \"gmres\"");
  const Csr wide = make_csr(support::from_rows(1, 2, {1, 2}), SPARSA_FLOAT64, SPARSA_CPU);
  Solver solver;
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_solver_create(wide, nullptr, solver.out()), "square");
  CHECK(*solver.out() == nullptr);
}

}  // namespace
}  // namespace capi
