// sparsa.h: eigenvalues and singular values, of matrices and of operators.
#include <numbers>

#include "capi_support.hpp"

namespace capi {
namespace {

using support::Values;
using EigenOptions = Handle<sparsa_eigen_options, sparsa_eigen_options_free>;

/// Room for k results, with vectors of so many rows.
struct Results {
  Results(int64_t k, int64_t rows, sparsa_dtype dtype, sparsa_device device)
      : values(Values(k, -7), dtype, device),
        vectors(Values(rows * k), dtype, device, k, SPARSA_COLUMN_MAJOR),
        residuals(k, -7),
        spectrum{sizeof spectrum,  values,  vectors, nullptr,
                 residuals.data(), &report, -7,      nullptr} {}

  Array values;
  Array vectors;
  std::vector<double> residuals;
  sparsa_report report = sized<sparsa_report>();
  sparsa_spectrum spectrum;
};

Values magnitudes(const sparsa_view* view) {
  Values values = values_of(view);
  for (sparsa::Scalar& value : values) value = std::abs(value);
  return values;
}

EigenOptions eigen_options(std::initializer_list<std::pair<const char*, const char*>> settings) {
  EigenOptions options;
  REQUIRE_OK(sparsa_eigen_options_create(options.out()));
  for (const auto& [name, value] : settings) {
    REQUIRE_OK(sparsa_eigen_options_set(options, name, value));
  }
  return options;
}

TEST_CASE("C: eigsh of a matrix and of an operator, with M and sigma") {
  on_each_device([](sparsa_device device) {
    const double root = std::numbers::sqrt2;
    const Csr a = make_csr(support::tridiagonal(3), SPARSA_FLOAT64, device);
    Results found(2, 3, SPARSA_FLOAT64, device);
    REQUIRE_OK(sparsa_csr_eigsh(a, nullptr, &found.spectrum));
    CHECK_CLOSE(values_of(found.values), {2 - root, 2}, 1e-14);
    CHECK_CLOSE(magnitudes(found.vectors), {0.5, 1 / root, 1 / root, 0, 0.5, 1 / root}, 1e-14);
    CHECK(found.spectrum.count == 2);
    CHECK(found.report.converged == 1);
    CHECK(std::abs(found.residuals[1]) < 1e-14);

    const Csr m = make_csr(support::banded(3, 3, {0}, {2}), SPARSA_FLOAT64, device);
    const EigenOptions options = eigen_options({{"method", "krylov"}, {"sigma", "1.6"}});
    REQUIRE_OK(sparsa_eigen_options_set_csr(options, "M", m));
    REQUIRE_OK(sparsa_csr_eigsh(a, options, &found.spectrum));
    CHECK_CLOSE(values_of(found.values), {1, 1 + root / 2}, 1e-12);
    CHECK(std::string(found.report.method) == "shift_invert");

    REQUIRE_OK(sparsa_eigen_options_set_csr(options, "M", nullptr));
    REQUIRE_OK(sparsa_operator_eigsh(operator_of(a, false), options, &found.spectrum));
    CHECK_CLOSE(values_of(found.values), {2 - root, 2}, 1e-10);
    const EigenOptions largest = eigen_options({{"which", "largest"}});
    REQUIRE_OK(sparsa_eigen_options_set_operator(largest, "M", operator_of(m, false)));
    REQUIRE_OK(sparsa_csr_eigsh(a, largest, &found.spectrum));
    CHECK_CLOSE(values_of(found.values), {1, 1 + root / 2}, 1e-12);
  });
}

TEST_CASE("C: eigs and svds of a matrix and of an operator") {
  on_each_device([](sparsa_device device) {
    const Csr turn =
        make_csr(support::from_rows(3, 3, {0, -2, 0, 2, 0, 0, 0, 0, 1}), SPARSA_FLOAT64, device);
    Results pairs(2, 3, SPARSA_COMPLEX128, SPARSA_CPU);
    REQUIRE_OK(sparsa_csr_eigs(turn, nullptr, &pairs.spectrum));
    CHECK_CLOSE(values_of(pairs.values), {{0, 2}, {0, -2}}, 1e-14);
    const EigenOptions rightmost = eigen_options({{"which", "largest"}});
    REQUIRE_OK(sparsa_operator_eigs(operator_of(turn, false), rightmost, &pairs.spectrum));
    CHECK_CLOSE(values_of(pairs.values), {1, {0, 2}}, 1e-14);

    const Csr tall =
        make_csr(support::from_rows(3, 2, {3, 0, 0, 0, 0, -4}), SPARSA_FLOAT64, device);
    Results triplets(1, 3, SPARSA_FLOAT32, device);
    const Array right(Values(2), SPARSA_FLOAT64, device);
    triplets.spectrum.right_vectors = right;
    REQUIRE_OK(sparsa_csr_svds(tall, nullptr, &triplets.spectrum));
    CHECK_CLOSE(values_of(triplets.values), {4}, 1e-7);
    const sparsa::Scalar sign = values_of(right)[1];
    CHECK_CLOSE(magnitudes(right), {0, 1}, 1e-12);
    CHECK_CLOSE(values_of(triplets.vectors), {0, 0, -sign}, 1e-7);
    const EigenOptions least = eigen_options({{"which", "smallest"}});
    REQUIRE_OK(sparsa_operator_svds(operator_of(tall, true), least, &triplets.spectrum));
    CHECK_CLOSE(values_of(triplets.values), {3}, 1e-7);
    CHECK_STATUS(SPARSA_VALUE_ERROR,
                 sparsa_operator_svds(operator_of(tall, false), nullptr, &triplets.spectrum),
                 "no adjoint");
  });
}

TEST_CASE("C: a search that is cut short fills only the places of converged pairs") {
  support::Model model{1000, 1000};
  for (int64_t i = 0; i < 1000; ++i) model.add(i, i, i == 0 ? 50 : double(i) / 1000);
  on_each_device([&](sparsa_device device) {
    const Csr a = make_csr(model, SPARSA_FLOAT64, device);
    const EigenOptions options = eigen_options({{"which", "largest"}, {"maxiter", "30"}});
    for (const auto find : {sparsa_csr_eigsh, sparsa_csr_eigs, sparsa_csr_svds}) {
      Results found(3, 1000, SPARSA_COMPLEX128, device);
      Details details;
      found.spectrum.details = details.out();
      CHECK_STATUS(SPARSA_CONVERGENCE_ERROR, find(a, options, &found.spectrum), "1 of 3");
      CHECK_CLOSE(values_of(found.values), {50, -7, -7}, 1e-12);
      CHECK(found.spectrum.count == 1);
      CHECK(found.report.converged == 0);

      auto outcome = sized<sparsa_outcome>();
      auto attempt = sized<sparsa_attempt>();
      int64_t converged = 0;
      int64_t estimates = 0;
      for (int64_t pair = 0; pair < 3; ++pair) {
        REQUIRE_OK(sparsa_details_outcome(details, pair, &outcome));
        converged += outcome.converged;
      }
      REQUIRE_OK(sparsa_details_attempt(details, found.report.attempts - 1, &attempt));
      REQUIRE_OK(sparsa_details_history(details, nullptr, 0, &estimates));
      CHECK(converged == 1);
      CHECK(estimates > 1);
      CHECK(std::string(attempt.method) == found.report.method);
    }
    const sparsa_callback cancel = [](void*, int64_t, double) { return 0; };
    REQUIRE_OK(sparsa_eigen_options_set(options, "maxiter", "1000"));
    REQUIRE_OK(sparsa_eigen_options_set_callback(options, cancel, nullptr));
    Results found(3, 1000, SPARSA_FLOAT64, device);
    CHECK_STATUS(SPARSA_CONVERGENCE_ERROR, sparsa_csr_eigsh(a, options, &found.spectrum),
                 "cancelled");
  });
}

TEST_CASE("C: a bad eigenproblem or bad room for its results is refused, and nothing is written") {
  const Csr a = make_csr(support::tridiagonal(3), SPARSA_FLOAT64, SPARSA_CPU);
  const Csr skew = make_csr(support::banded(3, 3, {1}, {1}), SPARSA_FLOAT64, SPARSA_CPU);
  Results found(2, 3, SPARSA_FLOAT64, SPARSA_CPU);
  Results many(4, 3, SPARSA_FLOAT64, SPARSA_CPU);
  Results cramped(2, 2, SPARSA_FLOAT64, SPARSA_CPU);
  const EigenOptions options = eigen_options({});
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_csr_eigsh(a, nullptr, &many.spectrum), "k must be");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_csr_eigsh(a, nullptr, &cramped.spectrum), "vectors");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_csr_eigsh(skew, nullptr, &found.spectrum), "symmetric");
  CHECK_STATUS(SPARSA_TYPE_ERROR, sparsa_csr_eigs(a, nullptr, &found.spectrum), "complex");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_eigen_options_set(options, "k", "2"), "length of values");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_eigen_options_set(options, "which", "LM"), "LM");
  REQUIRE_OK(sparsa_eigen_options_set_array(options, "x0", cramped.vectors));
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_csr_eigsh(a, options, &found.spectrum), "x0 must have 3");
  CHECK_CLOSE(values_of(found.values), {-7, -7}, 0);
  CHECK(found.spectrum.count == -7);
}

}  // namespace
}  // namespace capi
