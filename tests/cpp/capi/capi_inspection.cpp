// sparsa.h: what handles tell of themselves, and the observer of a solve.
#include "capi_support.hpp"

namespace capi {
namespace {

using support::Values;

TEST_CASE("C: each solver gives out its matrix with the latest values") {
  on_each_device([](sparsa_device device) {
    const Csr a = make_csr(support::from_rows(2, 2, {2, 1, 1, 2}), SPARSA_FLOAT64, device);
    const Values latest{4, 1, 1, 3};
    const auto check = [&](auto* handle, auto update, auto matrix) {
      Csr before;
      Csr after;
      REQUIRE_OK(matrix(handle, before.out()));
      REQUIRE_OK(update(handle, Array(latest, SPARSA_FLOAT64, device)));
      REQUIRE_OK(matrix(handle, after.out()));
      CHECK_CLOSE(values_of(before), {2, 1, 1, 2}, 0);
      CHECK_CLOSE(values_of(after), latest, 0);
    };
    Solver solver;
    Preconditioner m;
    TriangularSolver triangular;
    Handle<sparsa_factorization, sparsa_factorization_free> factors;
    REQUIRE_OK(sparsa_solver_create(a, options_on(device), solver.out()));
    REQUIRE_OK(sparsa_preconditioner_create(a, "jacobi", options_on(device), m.out()));
    REQUIRE_OK(sparsa_triangular_solver_create(a, 1, 0, SPARSA_OP_NONE, triangular.out()));
    REQUIRE_OK(sparsa_factorization_create(a, nullptr, 0, 1, 1, factors.out()));
    check(*solver.out(), sparsa_solver_update, sparsa_solver_matrix);
    check(*m.out(), sparsa_preconditioner_update, sparsa_preconditioner_matrix);
    check(*triangular.out(), sparsa_triangular_solver_update, sparsa_triangular_solver_matrix);
    check(*factors.out(), sparsa_factorization_update, sparsa_factorization_matrix);
  });
}

TEST_CASE("C: solvers give their sizes and devices") {
  on_each_device([](sparsa_device device) {
    const Csr a = make_csr(support::tridiagonal(3), SPARSA_FLOAT32, SPARSA_CPU);
    Solver solver;
    auto info = sized<sparsa_solver_info>();
    REQUIRE_OK(sparsa_solver_create(a, options_on(device), solver.out()));
    REQUIRE_OK(sparsa_solver_describe(solver, &info));
    CHECK(info.rows == 3);
    CHECK(info.dtype == SPARSA_FLOAT32);
    CHECK(info.device == device);

    Handle<sparsa_batch_solver, sparsa_batch_solver_free> batch;
    auto member = sized<sparsa_batch_solver_info>();
    REQUIRE_OK(sparsa_batch_solver_create(a, options_on(device), batch.out()));
    REQUIRE_OK(sparsa_batch_solver_describe(batch, &member));
    CHECK(member.rows == 3);
    CHECK(member.value_count == 7);
    CHECK(member.device == device);
  });
}

TEST_CASE("C: an operator describes itself, and applies itself and its adjoint") {
  on_each_device([](sparsa_device device) {
    const Csr a = make_csr(support::from_rows(3, 2, {1, 0, 1, 1, 1, 2}), SPARSA_FLOAT64, device);
    Operator adjoint;
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_operator_adjoint(operator_of(a, false), adjoint.out()),
                 "adjoint");
    REQUIRE_OK(sparsa_operator_adjoint(operator_of(a, true), adjoint.out()));
    auto info = sized<sparsa_operator_info>();
    REQUIRE_OK(sparsa_operator_describe(adjoint, &info));
    CHECK(info.rows == 2);
    CHECK(info.cols == 3);
    CHECK(info.dtype == SPARSA_FLOAT64);
    CHECK(info.device == device);
    CHECK(info.hermitian == 0);
    CHECK(info.has_adjoint == 1);
    const Array x({1, 2, 4}, SPARSA_FLOAT64, device);
    const Array y(Values(2), SPARSA_FLOAT64, device);
    REQUIRE_OK(sparsa_operator_apply(adjoint, x, y));
    CHECK_CLOSE(values_of(y), {7, 10}, 0);
  });
}

TEST_CASE("C: the levels of a hierarchy add up to its complexities") {
  on_each_device([](sparsa_device device) {
    const Csr a = make_csr(support::poisson(48), SPARSA_FLOAT64, device);
    const auto check = [](const Details& details) {
      auto hierarchy = sized<sparsa_hierarchy>();
      auto level = sized<sparsa_level>();
      auto stage = sized<sparsa_stage>();
      REQUIRE_OK(sparsa_details_hierarchy(details, &hierarchy));
      double rows = 0;
      double nnz = 0;
      for (int64_t i = 0; i < hierarchy.levels; ++i) {
        REQUIRE_OK(sparsa_details_level(details, i, &level));
        rows += static_cast<double>(level.rows);
        nnz += static_cast<double>(level.nnz);
      }
      CHECK(rows / (48 * 48) == doctest::Approx(hierarchy.grid_complexity));
      CHECK(nnz / (5 * 48 * 48 - 4 * 48) == doctest::Approx(hierarchy.operator_complexity));
      CHECK(std::string(level.method) == "dense");
      CHECK(level.block_size == 1);
      REQUIRE_OK(sparsa_details_stage(details, hierarchy.stages - 1, &stage));
      CHECK(std::string(hierarchy.description).find(stage.name) != std::string::npos);
      CHECK(stage.name[0] != 0);
      CHECK(stage.seconds > 0);
      CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_details_level(details, hierarchy.levels, &level),
                   "levels");
      CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_details_stage(details, -1, &stage), "stages");
    };
    const Options options = options_on(device);
    REQUIRE_OK(sparsa_solver_options_set(options, "preconditioner", "amg"));
    Solver solver;
    Preconditioner m;
    REQUIRE_OK(sparsa_solver_create(a, options, solver.out()));
    REQUIRE_OK(sparsa_preconditioner_create(a, "amg", options, m.out()));
    check(details_of(solver));
    check(details_of(m));

    Handle<sparsa_eigen_options, sparsa_eigen_options_free> lobpcg;
    REQUIRE_OK(sparsa_eigen_options_create(lobpcg.out()));
    REQUIRE_OK(sparsa_eigen_options_set(lobpcg, "method", "lobpcg"));
    REQUIRE_OK(sparsa_eigen_options_set(lobpcg, "preconditioner", "amg"));
    const Array value(Values(1), SPARSA_FLOAT64, device);
    Details of_search;
    auto spectrum = sized<sparsa_spectrum>();
    spectrum.values = value;
    spectrum.details = of_search.out();
    REQUIRE_OK(sparsa_csr_eigsh(a, lobpcg, &spectrum));
    check(of_search);
  });
}

TEST_CASE("C: an observer sees each iterate, may end the solve, and can be removed") {
  on_each_device([](sparsa_device device) {
    struct Seen {
      std::vector<Values> iterates;
      sparsa_status answer = SPARSA_OK;
    } seen;
    const sparsa_observer observer = [](void* context, int64_t, double, const sparsa_view* x) {
      static_cast<Seen*>(context)->iterates.push_back(values_of(x));
      return static_cast<Seen*>(context)->answer;
    };
    const Options options = options_on(device);
    REQUIRE_OK(sparsa_solver_options_set(options, "method", "cg"));
    REQUIRE_OK(sparsa_solver_options_set(options, "preconditioner", "none"));
    Solver solver;
    REQUIRE_OK(sparsa_solver_create(make_csr(support::tridiagonal(3), SPARSA_FLOAT64, device),
                                    options, solver.out()));
    const Array b({0, 0, 4}, SPARSA_FLOAT64, device);
    const Array x(Values(3), SPARSA_FLOAT64, device);
    REQUIRE_OK(sparsa_solver_observe(solver, observer, &seen));
    REQUIRE_OK(sparsa_solver_solve(solver, b, x, nullptr, nullptr));
    REQUIRE(seen.iterates.size() == 3);
    CHECK_CLOSE(seen.iterates[0], {0, 0, 2}, 1e-14);
    CHECK_CLOSE(seen.iterates[2], {1, 2, 3}, 1e-14);
    seen.answer = -5;
    CHECK_STATUS(SPARSA_CALLBACK_ERROR, sparsa_solver_solve(solver, b, x, nullptr, nullptr),
                 "observer returned status -5");
    REQUIRE_OK(sparsa_solver_observe(solver, nullptr, nullptr));
    REQUIRE_OK(sparsa_solver_solve(solver, b, x, nullptr, nullptr));
    CHECK(seen.iterates.size() == 4);
  });
}

TEST_CASE("C: least squares tells of each column, and gives its history") {
  on_each_device([](sparsa_device device) {
    const Csr a = make_csr(support::from_rows(3, 2, {1, 0, 1, 1, 1, 2}), SPARSA_FLOAT64, device);
    const Array b({0, 1, 0, 2, 0, 4}, SPARSA_FLOAT64, device, 2);
    const Array x(Values(4), SPARSA_FLOAT64, device, 2);
    auto report = sized<sparsa_report>();
    Details details;
    REQUIRE_OK(sparsa_csr_lstsq(a, b, x, nullptr, nullptr, &report, details.out()));
    CHECK(report.columns == 2);
    CHECK(std::string(report.method) == "lsmr");
    auto outcome = sized<sparsa_outcome>();
    REQUIRE_OK(sparsa_details_outcome(details, 0, &outcome));
    CHECK(outcome.converged == 1);
    CHECK(outcome.iterations == 0);
    REQUIRE_OK(sparsa_details_outcome(details, 1, &outcome));
    CHECK(outcome.residual == doctest::Approx(std::sqrt(1. / 6 / 21)));
    double history[2] = {-1, -1};
    int64_t count = 0;
    REQUIRE_OK(sparsa_details_history(details, history, 1, &count));
    CHECK(count == report.iterations + 1);
    CHECK(history[0] == doctest::Approx(1));
    CHECK(history[1] == -1);
  });
}

TEST_CASE("C: the reason for having no GPU is that of C++, cut to fit") {
  char reason[1024];
  REQUIRE_OK(sparsa_why_no_gpu(reason, sizeof reason));
  CHECK(reason == sparsa::why_no_gpu());
  REQUIRE_OK(sparsa_why_no_gpu(reason, 4));
  CHECK(reason == sparsa::why_no_gpu().substr(0, 3));
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_why_no_gpu(reason, 0), "capacity");
}

}  // namespace
}  // namespace capi
