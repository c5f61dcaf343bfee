#include "cpp/common.hpp"

TEST_SUITE_BEGIN("blas");

namespace {

Scalar alpha_for(Dtype dtype) { return coefficient(0.7 - 0.4i, dtype); }
Scalar beta_for(Dtype dtype) { return coefficient(-1.3 + 0.2i, dtype); }

void check_elementwise(Index rows, Index cols, Placement x_placement, Placement y_placement,
                       Dtype dtype, Device device) {
  INFO(rows, " x ", cols, ", placements ", x_placement, " and ", y_placement);
  const Values xs = random_values(rows * cols, dtype, 1);
  const Values ys = random_values(rows * cols, dtype, 2);
  const Placed x(rows, cols, xs, x_placement, dtype, device);
  Placed y(rows, cols, ys, y_placement, dtype, device);

  const double norm = reference::norm(ys);
  CHECK(std::abs(nrm2(y) - norm) <= rounding(dtype) * norm);
  CHECK(std::abs(dot(x, y) - reference::dot(xs, ys)) <= rounding(dtype) * norm * norm);

  const Scalar alpha = alpha_for(dtype);
  const Scalar beta = beta_for(dtype);
  scal(beta, y);
  CHECK_CLOSE(y.values(), reference::combine(0, xs, beta, ys), rounding(dtype));
  axpy(alpha, x, y);
  CHECK_CLOSE(y.values(), reference::combine(alpha, xs, beta, ys), rounding(dtype));
}

// op(A) is m x k and op(B) is k x n.
struct DenseProduct {
  Index m, k, n;
  Op op_a, op_b;
  Placement a, b, c;
};

void check_product(const DenseProduct& p, Dtype dtype, Device device) {
  INFO(p.m, " x ", p.k, " x ", p.n, ", ops ", p.op_a, p.op_b, ", placements ", p.a, p.b, p.c);
  const auto [a_rows, a_cols] = p.op_a == Op::none ? std::pair(p.m, p.k) : std::pair(p.k, p.m);
  const auto [b_rows, b_cols] = p.op_b == Op::none ? std::pair(p.k, p.n) : std::pair(p.n, p.k);
  const Values as = random_values(p.m * p.k, dtype, 3);
  const Values bs = random_values(p.k * p.n, dtype, 4);
  const Values cs = random_values(p.m * p.n, dtype, 5);
  const Values product =
      reference::product(p.m, p.k, p.n, reference::apply(p.op_a, a_rows, a_cols, as),
                         reference::apply(p.op_b, b_rows, b_cols, bs));
  const Values expected = reference::combine(alpha_for(dtype), product, beta_for(dtype), cs);

  const Placed a(a_rows, a_cols, as, p.a, dtype, device);
  const Placed b(b_rows, b_cols, bs, p.b, dtype, device);
  Placed c(p.m, p.n, cs, p.c, dtype, device);
  gemm(alpha_for(dtype), a, b, beta_for(dtype), c, p.op_a, p.op_b);
  CHECK_CLOSE(c.values(), expected, 10 * rounding(dtype));

  if (p.n != 1 || p.op_b != Op::none) return;
  Placed y(p.m, 1, cs, p.c, dtype, device);
  gemv(alpha_for(dtype), a, b, beta_for(dtype), y, p.op_a);
  CHECK_CLOSE(y.values(), expected, 10 * rounding(dtype));
}

}  // namespace

TEST_CASE("axpy, scal, dot and nrm2 match Eigen in every placement") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (Placement x : all_placements) {
      for (Placement y : all_placements) {
        for (const auto& [rows, cols] :
             {std::pair(1, 1), {67, 1}, {1, 9}, {13, 7}, {0, 1}, {3, 0}}) {
          check_elementwise(rows, cols, x, y, dtype, device);
        }
      }
    }
    check_elementwise(70'001, 1, Placement::row_major, Placement::padded, dtype, device);
    check_elementwise(301, 130, Placement::row_major, Placement::column_major, dtype, device);
  });
}

TEST_CASE("gemv and gemm match Eigen for every op and placement") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (Op op_a : all_ops) {
      for (Op op_b : all_ops) {
        for (Placement a : all_placements) {
          for (std::size_t i = 0; i < all_placements.size(); ++i) {
            // Each pair of operands meets in every pair of placements.
            const Placement b = all_placements[i];
            const Placement c = all_placements[(i + static_cast<std::size_t>(a)) % 5];
            check_product({5, 4, 3, op_a, op_b, a, b, c}, dtype, device);
            check_product({7, 5, 1, op_a, op_b, a, b, c}, dtype, device);
          }
        }
      }
    }
  });
}

TEST_CASE("gemv and gemm match Eigen for large, thin and empty shapes") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    using Shape = std::array<Index, 3>;
    for (const auto& [m, k, n] : {Shape{65, 33, 34},
                                  {301, 130, 1},
                                  {2, 9001, 1},
                                  {1, 1, 1},
                                  {1, 6, 4},
                                  {4, 1, 6},
                                  {0, 3, 2},
                                  {3, 0, 2},
                                  {3, 0, 1},
                                  {3, 2, 0}}) {
      for (Placement all : {Placement::row_major, Placement::column_major}) {
        const Op op = all == Placement::row_major ? Op::adjoint : Op::none;
        check_product({m, k, n, op, Op::none, all, all, all}, dtype, device);
      }
    }
  });
}

TEST_CASE("a product with beta zero does not read its output") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Dense a = make_dense(2, 2, {1, 2, 3, 4}, dtype, device);
    for (Placement placement : all_placements) {
      Placed y(2, 1, Values(2, not_a_number), placement, dtype, device);
      gemv(1, a, Vector::ones(2, dtype, device), 0, y);
      CHECK_CLOSE(y.values(), {3, 7}, 0);
      Placed c(2, 2, Values(4, not_a_number), placement, dtype, device);
      gemm(1, a, a, 0, c);
      CHECK_CLOSE(c.values(), {7, 10, 15, 22}, 0);
    }
    Vector y = make_vector(Values(2, not_a_number), dtype, device);
    gemv(1, Dense(2, 0, dtype, device), Vector(0, dtype, device), 0, y);
    CHECK_CLOSE(y, {0, 0}, 0);
  });
}

TEST_CASE("a product with alpha zero does not read its factors") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Dense a = make_dense(2, 2, Values(4, not_a_number), dtype, device);
    const Csr sparse = tridiagonal(2).csr(dtype, device);
    const ConstView x = a.view().columns(0);
    Vector y = make_vector({1, 2}, dtype, device);
    Dense c = make_dense(2, 2, {1, 2, 3, 4}, dtype, device);
    axpy(0, x, y);
    gemv(0, a, x, 2, y);
    gemm(0, a, a, 2, c);
    for (const Algorithm algorithm : all_algorithms) {
      spmv(0, sparse, x, 2, y, {.algorithm = algorithm});
      spmm(0, sparse, a, 2, c, {.algorithm = algorithm});
    }
    CHECK_CLOSE(y, {8, 16}, 0);
    CHECK_CLOSE(c, {8, 16, 24, 32}, 0);
  });
}

TEST_CASE("dense operands may overlap, and a source may have a zero stride") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    Vector v = make_vector({1, 2, 3, 4}, dtype, device);
    axpy(1, slice(v, 0, 3), slice(v, 1, 3));
    CHECK_CLOSE(v, {1, 3, 5, 7}, 0);
    axpy(1, v, v);
    CHECK_CLOSE(v, {2, 6, 10, 14}, 0);
    axpy(-1, slice(v, 0, 4, 0), v);
    CHECK_CLOSE(v, {0, 4, 8, 12}, 0);
    CHECK(dot(slice(v, 1, 4, 0), v) == 96.0);
    CHECK(nrm2(slice(v, 1, 4, 0)) == doctest::Approx(8));

    Dense a = make_dense(2, 2, {1, 2, 3, 4}, dtype, device);
    Vector x = make_vector({1, 10}, dtype, device);
    gemv(1, a, x, 1, x);
    CHECK_CLOSE(x, {22, 53}, 0);
    gemm(1, a, a, 0, a);
    CHECK_CLOSE(a, {7, 10, 15, 22}, 0);
  });
}

TEST_CASE("nrm2 neither overflows nor underflows, and keeps NaN and infinity") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const double huge = is_single(dtype) ? 1e30 : 1e200;
    for (double scale : {huge, 1 / huge}) {
      CAPTURE(scale);
      const Scalar four = is_complex(dtype) ? 4i : Scalar(4);
      const double norm = nrm2(make_vector({3 * scale, 0, four * scale}, dtype, device));
      CHECK(std::abs(norm / scale - 5) <= 5 * rounding(dtype));
    }
    CHECK(nrm2(Vector(5, dtype, device)) == 0);
    CHECK(std::isnan(nrm2(make_vector({0, not_a_number, 0}, dtype, device))));
    CHECK(!std::isfinite(nrm2(make_vector({1, infinity}, dtype, device))));
  });
}

TEST_CASE("a tall operand in each layout") {
  on_each_device([](Device device) {
    const Index rows = 2'000'000;
    Vector storage = Vector::ones(4 * rows, Dtype::float32, device);
    const Dense t = tridiagonal(4).csr(Dtype::float32, device).to_dense();
    for (Layout layout : {Layout::row_major, Layout::column_major}) {
      Dense c(rows, 4, Dtype::float32, device, layout);
      View ones = c;
      ones.data = storage.view().data;
      gemm(1, ones, t, 0, c);
      for (Index col : {0, 3}) axpy(-1, ones.columns(col), c.view().columns(col));
      CHECK(nrm2(c) == 0);
    }
  });
}

TEST_CASE("dense operations refuse operands that do not match, and change nothing") {
  on_each_device([](Device device) {
    Vector y = Vector::ones(3, Dtype::float64, device);
    const Vector longer(4, Dtype::float64, device);
    const Vector single(3, Dtype::float32, device);
    Dense a(3, 5, Dtype::float64, device);
    CHECK_ERROR(ValueError, axpy(1, longer, y), "x is 4", "y is 3");
    CHECK_ERROR(ValueError, dot(longer, y), "x is 4", "y is 3");
    CHECK_ERROR(TypeError, axpy(1, single, y), "float32", "float64");
    CHECK_ERROR(TypeError, dot(single, y), "float32", "float64");
    CHECK_ERROR(Error, scal(1i, y), "alpha", "float64");
    CHECK_ERROR(ValueError, scal(2, slice(y, 0, 3, 0)), "stride");
    CHECK_ERROR(ValueError, gemv(1, a, longer, 0, y), "x ", "5", "4");
    CHECK_ERROR(ValueError, gemm(1, a, a, 0, a), "inner", "3 x 5");
    CHECK_CLOSE(y, {1, 1, 1}, 0);
  });
  CHECK_ERROR(TypeError, nrm2(Indices{1, 2}), "int64");
  on_gpu([](Device gpu) {
    CHECK_ERROR(ValueError, dot(Vector(3), Vector(3, Dtype::float64, gpu)), "cpu", gpu.name());
  });
}

TEST_SUITE_END();
