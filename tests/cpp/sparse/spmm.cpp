#include "cpp/common.hpp"

TEST_SUITE_BEGIN("spmm");

namespace {

constexpr std::array both_layouts = {Layout::row_major, Layout::column_major};

/// op(A) X by Eigen, for an X of `columns` columns.
Values expected_product(const Model& model, const Values& x, Index columns, Op op = Op::none) {
  const Reference reference(model);
  const Index inner = op == Op::none ? model.cols : model.rows;
  const Index outer = op == Op::none ? model.rows : model.cols;
  Values y(outer * columns);
  for (Index c = 0; c < columns; ++c) {
    Values column(inner);
    for (Index i = 0; i < inner; ++i) column[i] = x[i * columns + c];
    column = reference.times(column, op);
    for (Index i = 0; i < outer; ++i) y[i * columns + c] = column[i];
  }
  return y;
}

void check_both_layouts(const Model& model, Index columns, Dtype dtype, Device device) {
  const Csr a = model.csr(dtype, device);
  const Values x = random_values(model.cols * columns, dtype, 1);
  const Values expected = expected_product(model, x, columns);
  for (Layout layout : both_layouts) {
    INFO(columns, " columns, layout ", layout);
    const Dense block = make_dense(model.cols, columns, x, dtype, device, layout);
    const Dense y = a * block;
    CHECK(y.layout() == layout);
    CHECK_CLOSE(y, expected);
    CHECK(same_bits(y, a * block));
  }
}

}  // namespace

TEST_CASE("spmm agrees with Eigen for each op, algorithm and placement of the blocks") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = random_matrix(23, 17, 120, dtype, 2);
    const Csr a = model.csr(dtype, device);
    const Scalar alpha = coefficient(1.5 - 0.5i, dtype);
    const Scalar beta = coefficient(-0.25 + 2i, dtype);
    const Index columns = 4;
    for (Op op : all_ops) {
      const Index inner = op == Op::none ? 17 : 23;
      const Index outer = 40 - inner;
      const Values x = random_values(inner * columns, dtype, 3);
      const Values old = random_values(outer * columns, dtype, 4);
      const Values expected =
          reference::combine(alpha, expected_product(model, x, columns, op), beta, old);
      for (Algorithm algorithm : all_algorithms) {
        for (Placement x_place : all_placements) {
          const Placed input(inner, columns, x, x_place, dtype, device);
          for (Placement y_place : all_placements) {
            INFO("op ", op, ", algorithm ", algorithm, ", placements ", x_place, " and ", y_place);
            Placed output(outer, columns, old, y_place, dtype, device);
            spmm(alpha, a, input, beta, output, {op, algorithm});
            CHECK_CLOSE(output.values(), expected, rounding(dtype));
          }
        }
      }
    }
  });
}

TEST_CASE("spmm takes any number of columns") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = random_matrix(37, 29, 200, dtype, 5);
    for (Index columns : {1, 2, 3, 7, 8, 15, 32, 33, 300}) {
      check_both_layouts(model, columns, dtype, device);
    }
  });
}

TEST_CASE("spmm on matrices large enough for each of a GPU's routes") {
  const auto uneven = [](Index row) { return row == 9 ? 5000 : row % 501 == 0 ? 200 : row % 4; };
  const auto even = [](Index) { return 4; };
  const Dtype dtype = Dtype::float64;
  for (const Model& model :
       {poisson(110), poisson(110).randomized(dtype, 6), random_rows(9000, 9000, uneven, dtype, 7),
        random_rows(9000, 7000, even, dtype, 8)}) {
    on_each_device([&](Device device) { check_both_layouts(model, 8, dtype, device); });
    on_gpu([&](Device device) { check_both_layouts(model, 32, dtype, device); });
  }
}

TEST_CASE("a tall block of 2,000,000 rows times T(4)") {
  static constexpr Index tall = 2000000;
  on_each_device([](Device device) {
    const Csr t = tridiagonal(4).csr(Dtype::float64, device);
    const Vector ones = Vector::ones(4 * tall, Dtype::float64, device);
    for (Layout layout : both_layouts) {
      for (Algorithm algorithm : all_algorithms) {
        if (algorithm == Algorithm::vendor && device.is_cpu()) continue;
        Dense y(tall, 4, Dtype::float64, device, layout);
        ConstView x = y;
        x.data = ones.view().data;
        // X T is the transpose of T' X'.
        spmm(1, t, x.transposed(), 0, y.view().transposed(), {Op::transpose, algorithm});
        for (Index c = 0; c < 4; ++c) {
          const Reals column = to_std_vector<double>(y.view().columns(c));
          CHECK(std::count(column.data(), column.data() + tall, c % 3 == 0 ? 1.0 : 0.0) == tall);
        }
      }
    }
  });
}

TEST_CASE("spmm with empty operands gives beta Y, and zeros over NaN where beta is zero") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const Model& model : {Model{0, 0}, Model{3, 0}, Model{0, 3}, Model{3, 3},
                               Model{3, 3, {0, 2}, {1, 1}, {1, 2}}}) {
      const Csr a = model.csr(dtype, device);
      for (Index columns : {0, 1, 4}) {
        for (Algorithm algorithm : all_algorithms) {
          for (Layout layout : both_layouts) {
            INFO(model.rows, " x ", model.cols, ", ", columns, " columns, algorithm ", algorithm);
            const Index size = model.rows * columns;
            const Dense x(model.cols, columns, dtype, device, layout);
            Dense y =
                make_dense(model.rows, columns, Values(size, not_a_number), dtype, device, layout);
            spmm(1, a, x, 0, y, {.algorithm = algorithm});
            CHECK_CLOSE(y, Values(size), 0);
            y = make_dense(model.rows, columns, Values(size, 1), dtype, device, layout);
            spmm(1, a, x, 3, y, {.algorithm = algorithm});
            CHECK_CLOSE(y, Values(size, 3), 0);
          }
        }
      }
    }
  });
}

TEST_CASE("an infinity in X reaches only its column, in the rows that store its row") {
  const Model model = poisson(110);
  on_each_device([&](Device device) {
    const Csr a = model.csr(Dtype::float64, device);
    for (Layout layout : both_layouts) {
      // Row 110 follows a gap in the stencil's diagonals, which row 109 must not read across.
      Values x(model.cols * 2, 1);
      x[110 * 2 + 1] = infinity;
      const Values y = values_of(a * make_dense(model.cols, 2, x, Dtype::float64, device, layout));
      Indices affected;
      for (Index k = 0; k < std::ssize(y); ++k) {
        if (!std::isfinite(y[k].real())) affected.push_back(k);
      }
      CHECK(affected == Indices{1, 110 * 2 + 1, 111 * 2 + 1, 220 * 2 + 1});
    }
  });
}

TEST_CASE("columns of larger arrays serve as X and Y, whatever their alignment") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (Algorithm algorithm : all_algorithms) {
      const Dense x = make_dense(4, 3, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, dtype, device);
      Dense y = x;
      spmm(1, tridiagonal(4).csr(dtype, device), x.view().columns(1, 2), 0, y.view().columns(1, 2),
           {.algorithm = algorithm});
      CHECK_CLOSE(y, {0, -2, -1, 3, 0, 0, 6, 0, 0, 9, 13, 14}, 0);

      Dense z(5, 3, dtype, device, Layout::column_major);
      spmm(1, tridiagonal(5).csr(dtype, device),
           make_dense(5, 2, {1, 1, 2, 1, 3, 1, 4, 1, 5, 1}, dtype, device, Layout::column_major), 0,
           z.view().columns(1, 2), {.algorithm = algorithm});
      CHECK_CLOSE(z, {0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 6, 1}, 0);
    }
  });
}

TEST_CASE("in spmm the adjoint conjugates and the transpose does not") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    if (!is_complex(dtype)) return;
    const Csr a = from_rows(2, 2, {1i, 2, 0, 3.0 - 1i}).csr(dtype, device);
    const Dense x = make_dense(2, 2, {1, 2, 1i, 2i}, dtype, device);
    for (Algorithm algorithm : all_algorithms) {
      Dense y(2, 2, dtype, device);
      spmm(1, a, x, 0, y, {Op::adjoint, algorithm});
      CHECK_CLOSE(y, {-1i, -2i, 1.0 + 3i, 2.0 + 6i}, 0);
      spmm(1, a, x, 0, y, {Op::transpose, algorithm});
      CHECK_CLOSE(y, {1i, 2i, 3.0 + 3i, 6.0 + 6i}, 0);
    }
  });
}

TEST_CASE("X and Y may be the same block") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = random_matrix(50, 50, 400, dtype, 9);
    const Values x = random_values(50 * 6, dtype, 10);
    for (Algorithm algorithm : all_algorithms) {
      for (Layout layout : both_layouts) {
        Dense block = make_dense(50, 6, x, dtype, device, layout);
        spmm(1, model.csr(dtype, device), block, 2, block, {.algorithm = algorithm});
        CHECK_CLOSE(block, reference::combine(1, expected_product(model, x, 6), 2, x));
      }
    }
  });
}

TEST_CASE("spmm names what is wrong with its operands, and leaves Y alone") {
  on_each_device([](Device device) {
    const Dtype dtype = Dtype::float64;
    const Csr a = random_matrix(3, 4, 6, dtype, 11).csr(dtype, device);
    const Dense x(4, 2, dtype, device);
    Dense y = make_dense(3, 2, Values(6, 7), dtype, device);
    CHECK_ERROR(ValueError, spmm(1, a, Dense(5, 2, dtype, device), 0, y), "X", "4 rows", "5 x 2");
    CHECK_ERROR(ValueError, spmm(1, a, Dense(4, 3, dtype, device), 0, y), "Y", "3 x 3", "3 x 2");
    CHECK_ERROR(ValueError, spmm(1, a, x, 0, y, {Op::transpose}), "op(A) is 4 x 3");
    CHECK_ERROR(ValueError, a * Dense(3, 2, dtype, device), "X", "4 rows");
    CHECK_ERROR(TypeError, spmm(1, a, x.astype(Dtype::float32), 0, y), "X", "float32", "float64");
    CHECK_ERROR(TypeError, spmm(1i, a, x, 0, y), "alpha", "complex");
    View repeating = y;
    repeating.col_stride = 0;
    CHECK_ERROR(ValueError, spmm(1, a, x, 0, repeating), "Y", "overlap");
    if (!device.is_cpu()) CHECK_ERROR(ValueError, spmm(1, a, Dense(4, 2), 0, y), "one device");
    CHECK_CLOSE(y, Values(6, 7), 0);
  });
}

TEST_SUITE_END();
