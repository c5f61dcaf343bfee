#include <algorithm>
#include <array>
#include <cmath>

#include "capi_support.hpp"

namespace capi {
namespace {

TEST_CASE("C: a factorisation solves, describes itself and takes new values") {
  on_each_device([](sparsa_device device) {
    const Csr a = make_csr(support::from_rows(2, 2, {2, 4, 1, 1}), SPARSA_FLOAT64, device);
    Handle<sparsa_factorization, sparsa_factorization_free> factors;
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_factorization_create(a, "qr", 0, 1, 1, factors.out()),
                 "kind", "qr");
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_factorization_create(a, "ldlt", 0, 1, 1, factors.out()),
                 "not Hermitian");
    REQUIRE_OK(sparsa_factorization_create(a, nullptr, 0, 1, 1, factors.out()));
    const auto solve = [&](sparsa_op op) {
      const Array x({2, 3}, SPARSA_FLOAT64, device);
      REQUIRE_OK(sparsa_factorization_solve(factors, op, x, x));
      return values_of(x);
    };
    CHECK_CLOSE(solve(SPARSA_OP_NONE), {5, -2}, 1e-14);
    CHECK_CLOSE(solve(SPARSA_OP_TRANSPOSE), {0.5, 1}, 1e-14);

    auto info = sized<sparsa_factorization_info>();
    REQUIRE_OK(sparsa_factorization_describe(factors, &info));
    CHECK(std::string(info.kind) == "lu");
    CHECK(info.singular == 0);
    if (device == SPARSA_CPU) {
      CHECK(std::string(info.engine) == "host");
      CHECK(info.entries == 4);
    }

    REQUIRE_OK(sparsa_factorization_update(factors, Array({0, 1, 1, 0}, SPARSA_FLOAT64, device)));
    CHECK_STATUS(SPARSA_VALUE_ERROR,
                 sparsa_factorization_update(factors, Array({1, 1, 1, 1}, SPARSA_FLOAT64, device)),
                 "singular");
    CHECK_CLOSE(solve(SPARSA_OP_NONE), {3, 2}, 1e-14);
    REQUIRE_OK(sparsa_factorization_update_csr(factors, a));
    CHECK_CLOSE(solve(SPARSA_OP_NONE), {5, -2}, 1e-14);
  });
}

TEST_CASE("C: a factorisation gives the inertia, determinant, inverse and Schur complement") {
  on_each_device([](sparsa_device device) {
    // Its determinant is 4, and its inverse is [3 2 1; 2 4 2; 1 2 3] / 4.
    const Csr a = make_csr(support::tridiagonal(3), SPARSA_FLOAT64, device);
    const std::vector<int64_t> order{2, 0, 1};
    const sparsa_view steps = host_view(order);
    Handle<sparsa_factorization, sparsa_factorization_free> factors;
    REQUIRE_OK(sparsa_factorization_create_permuted(a, nullptr, 0, 1, &steps, factors.out()));
    std::array<int64_t, 4> counts{-1, -1, -1, -1};
    REQUIRE_OK(sparsa_factorization_inertia(factors, counts.data(), &counts[1], &counts[2]));
    REQUIRE_OK(sparsa_factorization_rank_deficiency(factors, &counts[3]));
    CHECK(counts == std::array<int64_t, 4>{3, 0, 0, 0});
    sparsa_scalar sign{};
    double logarithm = 0;
    REQUIRE_OK(sparsa_factorization_slogdet(factors, &sign, &logarithm));
    CHECK(sign.real == 1);
    CHECK(logarithm == doctest::Approx(std::log(4.0)));

    const Array x({4, 0, 0}, SPARSA_FLOAT64, device);
    REQUIRE_OK(sparsa_factorization_solve_half(factors, SPARSA_OP_NONE, x, x));
    REQUIRE_OK(sparsa_factorization_solve_half(factors, SPARSA_OP_ADJOINT, x, x));
    CHECK_CLOSE(values_of(x), {3, 2, 1}, 1e-14);

    Csr inverse;
    REQUIRE_OK(sparsa_factorization_selected_inverse(factors, inverse.out()));
    const Array y({0, 0, 0}, SPARSA_FLOAT64, device);
    REQUIRE_OK(sparsa_csr_spmv({4, 0}, inverse, x, {0, 0}, y, SPARSA_OP_NONE, 0));
    CHECK_CLOSE(values_of(y), {13, 16, 7}, 1e-14);

    const std::vector<int64_t> middle{1};
    const sparsa_view keep = host_view(middle);
    const Array complement({0}, SPARSA_FLOAT64, device);
    REQUIRE_OK(sparsa_csr_schur_complement(a, &keep, complement));
    CHECK_CLOSE(values_of(complement), {1}, 1e-14);
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_csr_schur_complement(a, &keep, y), "complement",
                 "1 x 1");
  });
}

TEST_CASE("C: a factorisation gives out its factors, in the order given if asked") {
  on_each_device([](sparsa_device device) {
    // An arrow, whose factors are full unless its first column goes last.
    const support::Values arrow{9, 1, 2, 3, 4, 5, 0, 0, 1, 0, 6, 0, 2, 0, 0, 7};
    const Csr a = make_csr(support::from_rows(4, 4, arrow), SPARSA_FLOAT64, device);
    for (const int32_t reorder : {0, 1}) {
      Handle<sparsa_factorization, sparsa_factorization_free> factors;
      REQUIRE_OK(sparsa_factorization_create(a, "lu", 0, 1, reorder, factors.out()));
      const std::vector<int64_t> row_steps(4);
      const std::vector<int64_t> column_steps(4);
      const sparsa_view rows = host_view(row_steps);
      const sparsa_view columns = host_view(column_steps);
      Csr lower;
      Csr upper;
      Csr product;
      Csr restored;
      REQUIRE_OK(sparsa_factorization_lu(factors, &rows, &columns, lower.out(), upper.out()));
      REQUIRE_OK(sparsa_csr_spgemm(lower, upper, SPARSA_ALGORITHM_AUTO, product.out()));
      REQUIRE_OK(sparsa_csr_permute(product, &rows, &columns, restored.out()));
      CHECK_CLOSE(values_of(restored), arrow, 1e-14);
      CHECK(std::ranges::is_sorted(column_steps) == (reorder == 0));
    }
  });
}

}  // namespace
}  // namespace capi
