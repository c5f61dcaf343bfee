// sparsa.h: least squares and the exponential, of matrices and of operators.
#include "capi_support.hpp"

namespace capi {
namespace {

using support::Values;
using LstsqOptions = Handle<sparsa_lstsq_options, sparsa_lstsq_options_free>;

TEST_CASE("C: least squares of a matrix and of an operator") {
  on_each_device([](sparsa_device device) {
    const Csr a = make_csr(support::from_rows(3, 2, {1, 0, 1, 1, 1, 2}), SPARSA_FLOAT64, device);
    const Array b({1, 2, 4}, SPARSA_FLOAT64, SPARSA_CPU);
    const Array x(Values(2), SPARSA_FLOAT64, device);
    auto report = sized<sparsa_report>();
    REQUIRE_OK(sparsa_csr_lstsq(a, b, x, nullptr, nullptr, &report, nullptr));
    CHECK_CLOSE(values_of(x), {5. / 6, 1.5}, 1e-12);
    CHECK(report.residual == doctest::Approx(std::sqrt(1. / 6 / 21)));

    LstsqOptions options;
    REQUIRE_OK(sparsa_lstsq_options_create(options.out()));
    REQUIRE_OK(sparsa_lstsq_options_set(options, "damp", "1"));
    const Operator both = operator_of(a, true);
    REQUIRE_OK(sparsa_operator_lstsq(both, b, x, x, options, nullptr, nullptr));
    CHECK_CLOSE(values_of(x), {0.8, 19. / 15}, 1e-12);

    REQUIRE_OK(sparsa_lstsq_options_set(options, "maxiter", "1"));
    Details details;
    CHECK_STATUS(SPARSA_CONVERGENCE_ERROR,
                 sparsa_csr_lstsq(a, b, x, nullptr, options, &report, details.out()), "maxiter");
    CHECK(report.converged == 0);
    CHECK(report.iterations == 1);
    CHECK(report.normal_residual > 1e-3);
    CHECK(*details.out() != nullptr);
    CHECK_STATUS(
        SPARSA_VALUE_ERROR,
        sparsa_operator_lstsq(operator_of(a, false), b, x, nullptr, nullptr, nullptr, nullptr),
        "no adjoint");
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_solver_from_operator(both, nullptr, Solver().out()),
                 "square");
  });
}

TEST_CASE("C: the exponential of a matrix and of an operator") {
  on_each_device([](sparsa_device device) {
    const Csr a = make_csr(support::from_rows(2, 2, {0, 1, 1, 0}), SPARSA_FLOAT64, device);
    const Array b({1, 0}, SPARSA_FLOAT64, SPARSA_CPU);
    const Array times({1, {0, 2}}, SPARSA_COMPLEX128, SPARSA_CPU);
    const Values expected{std::cosh(1), std::sinh(1), std::cos(2), {0, std::sin(2)}};
    const Array x(Values(4), SPARSA_COMPLEX128, device);
    REQUIRE_OK(sparsa_csr_expm_multiply(a, b, times, x, 0));
    CHECK_CLOSE(values_of(x), expected, 1e-14);
    const Array y(Values(4), SPARSA_COMPLEX128, device);
    REQUIRE_OK(sparsa_operator_expm_multiply(operator_of(a, false), b, times, y, 0));
    CHECK_CLOSE(values_of(y), expected, 1e-14);
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_csr_expm_multiply(a, b, times, x, 1), "max_products");
  });
}

}  // namespace
}  // namespace capi
