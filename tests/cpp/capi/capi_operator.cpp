// sparsa.h: the caller's operators, in place of the matrix and of the preconditioner.
#include "capi_support.hpp"
#include "support/reference.hpp"

namespace capi {
namespace {

using support::Values;

/// The context of an operator that multiplies by a matrix, until its calls run out.
struct Product {
  Csr matrix;
  int64_t calls_left = INT64_MAX;
  int64_t calls = 0;

  static sparsa_status apply(void* context, const sparsa_view* x, const sparsa_view* y) {
    auto& self = *static_cast<Product*>(context);
    ++self.calls;
    if (self.calls_left-- == 0) return -42;
    return sparsa_csr_spmm(one, self.matrix, x, zero, y, SPARSA_OP_NONE, SPARSA_ALGORITHM_AUTO);
  }

  Operator as_operator(int32_t hermitian) {
    auto info = sized<sparsa_matrix_info>();
    REQUIRE_OK(sparsa_csr_describe(matrix, &info));
    Operator result;
    REQUIRE_OK(sparsa_operator_create(info.rows, info.dtype, info.device, hermitian, apply, this,
                                      result.out()));
    return result;
  }
};

/// The inverse of T(n), in closed form.
support::Model inverse_of_tridiagonal(int64_t n) {
  support::Model inverse{n, n};
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = 0; j < n; ++j) {
      const int64_t product = (std::min(i, j) + 1) * (n - std::max(i, j));
      inverse.add(i, j, static_cast<double>(product) / static_cast<double>(n + 1));
    }
  }
  return inverse;
}

TEST_CASE("C: each Krylov method solves with an operator in place of the matrix") {
  support::on_each_device_and_dtype([](sparsa::Device where, sparsa::Dtype type) {
    const sparsa_device device = device_for(where);
    const sparsa_dtype dtype = dtype_for(type);
    const support::Model model = support::random_definite(60, type, 1);
    const Values rhs = support::random_values(60, type, 2);
    for (const std::string method : {"cg", "bicgstab", "gmres", "minres"}) {
      INFO(method);
      Product product{make_csr(model, dtype, device)};
      const Options options = options_on(device);
      REQUIRE_OK(sparsa_solver_options_set(options, "method", method.c_str()));
      Solver solver;
      REQUIRE_OK(sparsa_solver_from_operator(product.as_operator(0), options, solver.out()));
      const Array x(Values(60), dtype, SPARSA_CPU);
      auto report = sized<sparsa_report>();
      REQUIRE_OK(sparsa_solver_solve(solver, Array(rhs, dtype, device), x, nullptr, &report));
      CHECK_CLOSE(values_of(x), support::Reference(model).solve(rhs),
                  support::is_single(type) ? 1e-3 : 1e-6);
      CHECK(report.method == method);
      CHECK(product.calls > report.iterations);
    }
  });
}

TEST_CASE("C: with the exact inverse for a preconditioner, each method takes one iteration") {
  on_each_device([](sparsa_device device) {
    const Csr a = make_csr(support::tridiagonal(5), SPARSA_FLOAT64, SPARSA_CPU);
    Product inverse{make_csr(inverse_of_tridiagonal(5), SPARSA_FLOAT64, device)};
    const Array b({0, 6, 0, 0, 0, 0, 0, 0, 6, 0}, SPARSA_FLOAT64, device, 2);
    for (const std::string method : {"auto", "cg", "bicgstab", "gmres", "minres"}) {
      INFO(method);
      Options options;
      REQUIRE_OK(sparsa_solver_options_create(options.out()));
      REQUIRE_OK(sparsa_solver_options_set(options, "method", method.c_str()));
      REQUIRE_OK(
          sparsa_solver_options_set_operator(options, "preconditioner", inverse.as_operator(1)));
      Solver solver;
      REQUIRE_OK(sparsa_solver_create(a, options, solver.out()));
      const Array x(Values(10), SPARSA_FLOAT64, device, 2);
      auto report = sized<sparsa_report>();
      REQUIRE_OK(sparsa_solver_solve(solver, b, x, nullptr, &report));
      CHECK_CLOSE(values_of(x), {1, 5, 2, 4, 3, 3, 4, 2, 5, 1}, 1e-8);
      CHECK(report.iterations == 1);
      CHECK(report.method == (method == "auto" ? "cg" : method));
      CHECK(std::string(report.preconditioner) == "operator");

      REQUIRE_OK(sparsa_solver_options_set_operator(options, "preconditioner", nullptr));
      Solver plain;
      REQUIRE_OK(sparsa_solver_create(a, options, plain.out()));
      REQUIRE_OK(sparsa_solver_report(plain, &report));
      CHECK(std::string(report.preconditioner) != "operator");
    }
  });
}

TEST_CASE("C: a preconditioner of the library's serves an operator, and may be freed first") {
  on_each_device([](sparsa_device device) {
    // T(n) has no fill, so its incomplete factors are exact.
    Product product{make_csr(support::tridiagonal(5), SPARSA_FLOAT64, device)};
    const Options options = options_on(device);
    {
      Preconditioner m;
      Operator inverse;
      REQUIRE_OK(sparsa_preconditioner_create(product.matrix, "ic", options, m.out()));
      REQUIRE_OK(sparsa_operator_from_preconditioner(m, inverse.out()));
      REQUIRE_OK(sparsa_solver_options_set_operator(options, "preconditioner", inverse));
    }
    Solver solver;
    REQUIRE_OK(sparsa_solver_from_operator(product.as_operator(1), options, solver.out()));
    const Array x({0, 0, 0, 0, 6}, SPARSA_FLOAT64, device);
    auto report = sized<sparsa_report>();
    REQUIRE_OK(sparsa_solver_solve(solver, x, x, nullptr, &report));
    CHECK_CLOSE(values_of(x), {1, 2, 3, 4, 5}, 1e-7);
    CHECK(std::string(report.method) == "cg");
    CHECK(report.iterations < 5);
  });
}

TEST_CASE("C: an operator's failure ends the solve, changes no output and spares the solver") {
  on_each_device([](sparsa_device device) {
    Product product{make_csr(support::tridiagonal(5), SPARSA_FLOAT64, device)};
    Solver solver;
    REQUIRE_OK(sparsa_solver_from_operator(product.as_operator(1), nullptr, solver.out()));
    const Array b({0, 0, 0, 0, 6}, SPARSA_FLOAT64, device);
    for (int64_t calls = 0; calls < 5; ++calls) {
      const Array x(Values(5, 7), SPARSA_FLOAT64, device);
      product.calls_left = calls;
      CHECK_STATUS(SPARSA_CALLBACK_ERROR, sparsa_solver_solve(solver, b, x, nullptr, nullptr));
      CHECK(std::string(sparsa_error_message()).ends_with("returned status -42"));
      CHECK_CLOSE(values_of(x), Values(5, 7), 0);
      REQUIRE_OK(sparsa_solver_solve(solver, b, x, nullptr, nullptr));
      CHECK_CLOSE(values_of(x), {1, 2, 3, 4, 5}, 1e-7);
    }

    Operator mistyped;
    Solver other;
    REQUIRE_OK(sparsa_operator_create(5, SPARSA_FLOAT32, device, 0, Product::apply, &product,
                                      mistyped.out()));
    REQUIRE_OK(sparsa_solver_from_operator(mistyped, nullptr, other.out()));
    CHECK_STATUS(
        SPARSA_CALLBACK_ERROR,
        sparsa_solver_solve(other, b, Array(Values(5), SPARSA_FLOAT32, device), nullptr, nullptr),
        "status 2, after sparsa_csr_spmm", "float32");
  });
}

TEST_CASE("C: what an operator cannot do is refused") {
  Product product{make_csr(support::tridiagonal(5), SPARSA_FLOAT64, SPARSA_CPU)};
  const Operator a = product.as_operator(1);
  Operator none;
  CHECK_STATUS(
      SPARSA_VALUE_ERROR,
      sparsa_operator_create(-1, SPARSA_FLOAT64, 0, 0, Product::apply, nullptr, none.out()), "-1");
  CHECK_STATUS(SPARSA_TYPE_ERROR,
               sparsa_operator_create(5, SPARSA_INT32, 0, 0, Product::apply, nullptr, none.out()),
               "int32");
  Solver solver;
  for (const auto& [name, value] : {std::pair("method", "direct"), {"preconditioner", "ilu"}}) {
    const Options options = options_on(SPARSA_CPU);
    REQUIRE_OK(sparsa_solver_options_set(options, name, value));
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_solver_from_operator(a, options, solver.out()), value);
  }
  const Options options = options_on(SPARSA_CPU);
  REQUIRE_OK(sparsa_solver_options_set_operator(options, "preconditioner", a));
  const Csr smaller = make_csr(support::tridiagonal(4), SPARSA_FLOAT64, SPARSA_CPU);
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_solver_create(smaller, options, solver.out()), "5 rows");
  REQUIRE_OK(sparsa_solver_from_operator(a, nullptr, solver.out()));
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_solver_update_csr(solver, product.matrix), "operator");
}

}  // namespace
}  // namespace capi
