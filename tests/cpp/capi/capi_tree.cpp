// sparsa.h: a preconditioner's tree, by dotted keys.
#include <sstream>

#include "capi_support.hpp"
#include "support/reference.hpp"

namespace capi {
namespace {

TEST_CASE("C: dotted keys compose a preconditioner, and the details give them back") {
  on_each_device([](sparsa_device device) {
    const Csr a = make_csr(support::tridiagonal(3), SPARSA_FLOAT64, device);
    const Array b({1, 0, 1}, SPARSA_FLOAT64, device);
    const auto solve = [&](const Options& options) {
      Solver solver;
      const Array x({0, 0, 0}, SPARSA_FLOAT64, device);
      REQUIRE_OK(sparsa_solver_create(a, options, solver.out()));
      REQUIRE_OK(sparsa_solver_solve(solver, b, x, nullptr, nullptr));
      CHECK_CLOSE(values_of(x), {1, 1, 1}, 1e-7);
      return solver;
    };
    const auto tree_of = [](const Solver& solver) {
      int64_t count = 0;
      REQUIRE_OK(sparsa_details_tree(details_of(solver), nullptr, 0, &count));
      std::vector<char> text(count, '?');
      REQUIRE_OK(sparsa_details_tree(details_of(solver), text.data(), count, &count));
      return std::string(text.data());
    };
    const std::string lines =
        "preconditioner.type=solver\npreconditioner.maxiter=2\npreconditioner.method=cg\n"
        "preconditioner.preconditioner=chebyshev\npreconditioner.preconditioner.degree=3\n";
    const Options options = options_on(device);
    std::istringstream stream(lines);
    for (std::string key, value; getline(getline(stream, key, '='), value);) {
      REQUIRE_OK(sparsa_solver_options_set(options, key.c_str(), value.c_str()));
    }
    const Solver first = solve(options);
    CHECK(tree_of(first) == lines);

    Handle<sparsa_factorization, sparsa_factorization_free> factors;
    REQUIRE_OK(sparsa_factorization_create(a, "auto", 0, 0, 1, factors.out()));
    Operator exact;
    Operator iterated;
    REQUIRE_OK(sparsa_operator_from_factorization(factors, exact.out()));
    REQUIRE_OK(sparsa_operator_from_solver(first, iterated.out()));
    const Options sum = options_on(device);
    REQUIRE_OK(sparsa_solver_options_set(sum, "preconditioner", "sum"));
    REQUIRE_OK(sparsa_solver_options_set_operator(sum, "preconditioner.parts.0", exact));
    REQUIRE_OK(sparsa_solver_options_set_operator(sum, "preconditioner.parts.1", iterated));
    REQUIRE_OK(sparsa_solver_options_set(sum, "preconditioner.parts.2.type", "amg"));
    REQUIRE_OK(sparsa_solver_options_set_array(sum, "preconditioner.parts.2.near_nullspace", b));
    CHECK(tree_of(solve(sum)).ends_with("parts.2.near_nullspace=<array>\n"));
    REQUIRE_OK(sparsa_solver_options_set_operator(sum, "preconditioner.parts.0", nullptr));
    Solver refused;
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_solver_create(a, sum, refused.out()),
                 "preconditioner.parts.0 is missing");
  });
}

}  // namespace
}  // namespace capi
