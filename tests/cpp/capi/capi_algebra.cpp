// sparsa.h: products, sums, parts, graphs, the gallery and triangular solves. Each call must give
// what the C++ interface gives, or a closed form.
#include "capi_support.hpp"

namespace capi {
namespace {

using sparsa::Index;
using support::Model;
using support::random_matrix;
using support::random_values;

/// The scalar type and device of one run, for both interfaces.
struct Setting {
  sparsa::Dtype dtype;
  sparsa::Device device;

  Csr c(const Model& model) const { return make_csr(model, dtype_for(dtype), device_for(device)); }
  sparsa::Csr cpp(const Model& model) const { return model.csr(dtype, device); }
  Array c(const support::Values& values, Index cols) const {
    return {values, dtype_for(dtype), device_for(device), cols};
  }
  sparsa::Dense cpp(const support::Values& values, Index cols) const {
    return support::make_dense(std::ssize(values) / cols, cols, values, dtype, device);
  }

  /// `call` makes a matrix, which must be `expected` in every respect.
  void check(const char* name, const std::function<sparsa_status(sparsa_csr**)>& call,
             const sparsa::Csr& expected) const {
    INFO(name);
    Csr result;
    auto info = sized<sparsa_matrix_info>();
    REQUIRE_OK(call(result.out()));
    REQUIRE_OK(sparsa_csr_describe(result, &info));
    CHECK(info.rows == expected.rows());
    CHECK(info.cols == expected.cols());
    CHECK(info.nnz == expected.nnz());
    CHECK(info.dtype == dtype_for(dtype));
    CHECK(info.device == device_for(device));
    CHECK_CLOSE(values_of(result), support::values_of(expected.to_dense()),
                support::rounding(dtype));
  }
};

#define CHECK_MAKES(expected, function, ...) \
  in.check(                                  \
      #function, [&](sparsa_csr** result) { return function(__VA_ARGS__, result); }, expected)

void in_each_setting(const std::function<void(const Setting&)>& body) {
  support::on_each_device_and_dtype([&](sparsa::Device device, sparsa::Dtype dtype) {
    body({dtype, device});
  });
}

constexpr sparsa_scalar two{2, 0};
constexpr sparsa_scalar minus_three{-3, 0};

TEST_CASE("C: products with blocks") {
  in_each_setting([](const Setting& in) {
    const Model a = random_matrix(7, 5, 15, in.dtype, 1);
    const auto x = random_values(7 * 3, in.dtype, 2);
    const auto y = random_values(5 * 3, in.dtype, 3);
    sparsa::Dense expected = in.cpp(y, 3);
    sparsa::spmm(2, in.cpp(a), in.cpp(x, 3), -3, expected, {sparsa::Op::adjoint});
    for (const sparsa_algorithm algorithm : {SPARSA_ALGORITHM_AUTO, SPARSA_ALGORITHM_VENDOR}) {
      const Array output = in.c(y, 3);
      REQUIRE_OK(sparsa_csr_spmm(two, in.c(a), in.c(x, 3), minus_three, output, SPARSA_OP_ADJOINT,
                                 algorithm));
      CHECK_CLOSE(expected, values_of(output));
    }
    const sparsa::Csr sampled =
        sparsa::sddmm(2, in.cpp(x, 3), in.cpp(y, 3), -3, in.cpp(a), {.op_y = sparsa::Op::adjoint});
    CHECK_MAKES(sampled, sparsa_csr_sddmm, two, in.c(x, 3), in.c(y, 3), minus_three, in.c(a),
                SPARSA_OP_NONE, SPARSA_OP_ADJOINT);
  });
}

TEST_CASE("C: sparse products and their plans") {
  in_each_setting([](const Setting& in) {
    const Model r = random_matrix(4, 7, 12, in.dtype, 1);
    const Model a = random_matrix(7, 6, 15, in.dtype, 2);
    const Model p = random_matrix(6, 5, 12, in.dtype, 3);
    const sparsa::Csr ap = in.cpp(a) * in.cpp(p);
    CHECK_MAKES(ap, sparsa_csr_spgemm, in.c(a), in.c(p), SPARSA_ALGORITHM_AUTO);
    CHECK_MAKES(ap, sparsa_csr_spgemm, in.c(a), in.c(p), SPARSA_ALGORITHM_VENDOR);
    CHECK_MAKES(in.cpp(r) * ap, sparsa_csr_triple_product, in.c(r), in.c(a), in.c(p));

    ProductPlan of_two;
    ProductPlan of_three;
    const Model old = a.randomized(in.dtype, 4);
    REQUIRE_OK(sparsa_product_plan_create(in.c(old), in.c(p), nullptr, of_two.out()));
    REQUIRE_OK(sparsa_product_plan_create(in.c(r), in.c(old), in.c(p), of_three.out()));
    CHECK_MAKES(ap, sparsa_product_plan_compute, of_two, in.c(a), in.c(p), nullptr);
    CHECK_MAKES(in.cpp(r) * ap, sparsa_product_plan_compute, of_three, in.c(r), in.c(a), in.c(p));

    Csr refused;
    CHECK_STATUS(SPARSA_VALUE_ERROR,
                 sparsa_product_plan_compute(of_two, in.c(r), in.c(a), nullptr, refused.out()),
                 "sparsa_product_plan_compute");
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_csr_spgemm(in.c(a), in.c(a), 0, refused.out()), "6",
                 "7");
    CHECK(*refused.out() == nullptr);
  });
}

TEST_CASE("C: sums, multiples and scalings") {
  in_each_setting([](const Setting& in) {
    const Model a = random_matrix(6, 6, 15, in.dtype, 1);
    const Model b = random_matrix(6, 6, 15, in.dtype, 2);
    const auto factors = random_values(6, in.dtype, 3);
    const sparsa::Csr sum = sparsa::add(2, in.cpp(a), -3, in.cpp(b));
    CHECK_MAKES(sum, sparsa_csr_add, two, in.c(a), minus_three, in.c(b));
    SumPlan plan;
    REQUIRE_OK(sparsa_sum_plan_create(in.c(a.scaled(5)), in.c(b), plan.out()));
    CHECK_MAKES(sum, sparsa_sum_plan_compute, plan, two, in.c(a), minus_three, in.c(b));
    CHECK_MAKES(in.cpp(a.scaled(-3)), sparsa_csr_scale, minus_three, in.c(a));
    CHECK_MAKES(sparsa::scale_rows(in.cpp(a), in.cpp(factors, 1)), sparsa_csr_scale_rows, in.c(a),
                in.c(factors, 1));
    CHECK_MAKES(sparsa::scale_columns(in.cpp(a), in.cpp(factors, 1)), sparsa_csr_scale_columns,
                in.c(a), in.c(factors, 1));
  });
}

TEST_CASE("C: diagonals, norms and parts") {
  in_each_setting([](const Setting& in) {
    const auto matrix = [&](Index rows, Index cols, const support::Values& elements) {
      return in.cpp(support::from_rows(rows, cols, elements));
    };
    const Csr a = in.c(support::from_rows(2, 3, {2, -4, 0, 0, 5, 6}));
    Dense diagonal;
    REQUIRE_OK(sparsa_csr_diagonal(a, 1, diagonal.out()));
    CHECK_CLOSE(values_of(diagonal), {-4, 6}, 0);

    const Csr b = in.c(support::from_rows(2, 3, {2, 0, 3, 0, 0, -6}));
    const std::pair<sparsa_norm, double> norms[] = {{SPARSA_NORM_FROBENIUS, 7},
                                                    {SPARSA_NORM_ONE, 9},
                                                    {SPARSA_NORM_INFINITY, 6},
                                                    {SPARSA_NORM_MAX, 6}};
    double norm = 0;
    for (const auto& [kind, expected] : norms) {
      REQUIRE_OK(sparsa_csr_norm(b, kind, &norm));
      CHECK(std::abs(norm - expected) < 1e-14);
    }
    REQUIRE_OK(sparsa_csr_norm(a, SPARSA_NORM_INFINITY, &norm));
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_csr_norm(a, 4, &norm), "kind: 4");
    CHECK(norm == 11);

    const std::vector<int32_t> down{1, 0};
    const std::vector<Index> across{2, 0, 1};
    const std::vector<Index> repeated{1, 1, 2};
    const sparsa_view rows = host_view(down);
    const sparsa_view columns = host_view(across);
    const sparsa_view twice = host_view(repeated);
    CHECK_MAKES(matrix(2, 3, {6, 0, 5, 0, 2, -4}), sparsa_csr_permute, a, &rows, &columns);
    CHECK_MAKES(matrix(2, 3, {5, 5, 6, -4, -4, 0}), sparsa_csr_submatrix, a, &rows, &twice);
    CHECK_MAKES(matrix(1, 2, {-4, 0}), sparsa_csr_submatrix_range, a, 0, 1, 1, 3);
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_csr_permute(a, &rows, &twice, Csr().out()), "columns");
  });
}

TEST_CASE("C: orders and components go into the caller's lists") {
  support::on_each_device([](sparsa::Device device) {
    const Setting in{sparsa::Dtype::float64, device};
    const Model graph{4, 4, {0, 3}, {2, 0}, {1, 1}};
    const Csr a = in.c(graph);
    std::vector<Index> list(4, -7);
    sparsa_view view = host_view(list);
    REQUIRE_OK(sparsa_csr_reverse_cuthill_mckee(a, &view));
    CHECK(list == sparsa::reverse_cuthill_mckee(in.cpp(graph)));
    int64_t count = 0;
    REQUIRE_OK(sparsa_csr_connected_components(a, nullptr, &count));
    CHECK(count == 2);
    REQUIRE_OK(sparsa_csr_connected_components(a, &view, &count));

    view.rows = 3;
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_csr_reverse_cuthill_mckee(a, &view), "order", "4 x 1");
    view.dtype = SPARSA_INT32;
    CHECK_STATUS(SPARSA_TYPE_ERROR, sparsa_csr_connected_components(a, &view, &count), "int64");
    CHECK(list == std::vector<Index>{0, 1, 0, 0});
  });
}

TEST_CASE("C: the gallery") {
  in_each_setting([](const Setting& in) {
    const sparsa_dtype dtype = dtype_for(in.dtype);
    const sparsa_device device = device_for(in.device);
    const int64_t sizes[] = {3, 3, 1};
    CHECK_MAKES(in.cpp(support::poisson(3)), sparsa_gallery_poisson, sizes, 2, dtype, device);
    CHECK_MAKES(in.cpp(support::banded(3, 3, {-1, 0, 1}, {-5, 6, -1})), sparsa_gallery_convection,
                sizes, 1, 4, dtype, device);
    const auto expected = sparsa::gallery::elasticity({3, 3, 1}, 2, 0.25, in.dtype, in.device);
    Dense coordinates;
    CHECK_MAKES(expected.matrix, sparsa_gallery_elasticity, sizes, 2, 0.25, dtype, device,
                coordinates.out());
    CHECK_CLOSE(expected.coordinates, values_of(coordinates), 0);
    for (const int32_t dimensions : {-1, 0, 4}) {
      CHECK_STATUS(SPARSA_VALUE_ERROR,
                   sparsa_gallery_poisson(sizes, dimensions, dtype, device, Csr().out()),
                   "dimensions");
    }
  });
}

TEST_CASE("C: a triangular solver takes its options, and new values") {
  in_each_setting([](const Setting& in) {
    const Model a = support::from_rows(2, 2, {2, 4, 1, 1});
    const auto solve = [&](const sparsa_triangular_solver* solver) {
      const Array x = in.c({2, 3}, 1);
      REQUIRE_OK(sparsa_triangular_solver_solve(solver, x, x));
      return values_of(x);
    };
    const auto make = [&](int32_t lower, int32_t unit_diagonal, sparsa_op op) {
      TriangularSolver solver;
      REQUIRE_OK(sparsa_triangular_solver_create(in.c(a), lower, unit_diagonal, op, solver.out()));
      return solver;
    };
    CHECK_CLOSE(solve(make(0, 0, SPARSA_OP_NONE)), {-5, 3}, 0);
    CHECK_CLOSE(solve(make(1, 1, SPARSA_OP_NONE)), {2, 1}, 0);
    CHECK_CLOSE(solve(make(1, 0, SPARSA_OP_TRANSPOSE)), {-0.5, 3}, 0);

    const TriangularSolver solver = make(1, 0, SPARSA_OP_NONE);
    int64_t levels = 0;
    REQUIRE_OK(sparsa_triangular_solver_levels(solver, &levels));
    CHECK(levels == 2);
    REQUIRE_OK(sparsa_triangular_solver_update(solver, in.c({4, 9, 1, 2}, 1)));
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_triangular_solver_update(solver, in.c({1, 1, 1, 0}, 1)),
                 "row 1");
    CHECK_CLOSE(solve(solver), {0.5, 1.25}, 0);
    REQUIRE_OK(sparsa_triangular_solver_update_csr(solver, in.c(a)));
    CHECK_CLOSE(solve(solver), {1, 2}, 0);
  });
}

}  // namespace
}  // namespace capi
