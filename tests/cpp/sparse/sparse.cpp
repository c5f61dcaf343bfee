#include "cpp/common.hpp"

TEST_SUITE_BEGIN("sparse");

namespace {

void check_equal(const Csr& a, const Model& model) {
  const Reference expected(model);
  CHECK(a.rows() == model.rows);
  CHECK(a.cols() == model.cols);
  CHECK(a.nnz() == std::ssize(expected.columns()));
  CHECK(a.offsets().dtype == Dtype::int64);
  CHECK(a.columns().dtype == Dtype::int32);
  CHECK(to_std_vector<Index>(a.offsets()) == expected.offsets());
  CHECK(to_std_vector<Index>(a.columns()) == expected.columns());
  CHECK_CLOSE(a.values(), expected.values());
}

Model transposed(const Model& model) {
  return {model.cols, model.rows, model.col_indices, model.row_indices, model.values};
}

// Indices of either width on any device. No public type owns integers, so a Vector lends the bytes.
class IndexArray {
 public:
  IndexArray(const Indices& indices, Device device, Dtype dtype = Dtype::int64, Index base = 0)
      : storage_(std::ssize(indices), Dtype::float64, device),
        view_(storage_.view().data, dtype, device, storage_.size()) {
    Indices wide = indices;
    for (Index& index : wide) index += base;
    const std::vector<std::int32_t> narrow(wide.begin(), wide.end());
    copy(dtype == Dtype::int64 ? ConstView(wide) : ConstView(narrow), view_);
  }
  operator ConstView() const { return view_; }

 private:
  Vector storage_;
  View view_;
};

}  // namespace

TEST_CASE("triplets in any order, with duplicates, become Eigen's sorted rows") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    using Shape = std::array<Index, 3>;
    for (const auto& [rows, cols, count] : {Shape{1, 1, 5},
                                            {7, 3, 40},
                                            {50, 70, 300},
                                            {2, 900, 2000},
                                            {900, 2, 500},
                                            {3000, 100'000, 9000},
                                            {4, 4, 0}}) {
      INFO(rows, " x ", cols);
      const Model model = random_matrix(rows, cols, count, dtype, 1);
      const Coo coo = model.coo(dtype, device);
      CHECK(coo.rows() == rows);
      CHECK(coo.cols() == cols);
      CHECK(coo.nnz() == count);
      CHECK(to_std_vector<Index>(coo.row_indices()) == model.row_indices);
      CHECK(to_std_vector<Index>(coo.col_indices()) == model.col_indices);
      CHECK_CLOSE(coo.values(), model.values);

      const Csr a(coo);
      CHECK(a.dtype() == dtype);
      CHECK(a.device() == device);
      check_equal(a, model);
      CHECK(Coo(a).nnz() == a.nnz());
      check_equal(Csr(Coo(a)), model);
    }
  });
}

TEST_CASE("the constructors take either index width and base, on the arrays' device") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const auto length = [](Index row) { return row % 7 * 3; };
    const Model model = random_rows(40, 25, length, dtype, 2);
    Indices offsets = {0};
    for (Index row = 0; row < model.rows; ++row) offsets.push_back(offsets.back() + length(row));
    const Placed values(offsets.back(), 1, model.values, Placement::reversed, dtype, device);
    for (Dtype first : {Dtype::int32, Dtype::int64}) {
      for (Dtype second : {Dtype::int32, Dtype::int64}) {
        for (int base : {0, 1}) {
          const IndexArray columns(model.col_indices, device, first, base);
          const Csr a(40, 25, values, columns, IndexArray(offsets, device, second, base), base);
          CHECK(a.device() == device);
          check_equal(a, model);
          const IndexArray rows(model.row_indices, device, second, base);
          check_equal(Csr(Coo(40, 25, values, rows, columns, base)), model);
        }
      }
    }
  });
}

TEST_CASE("a matrix copies the caller's arrays and leaves them as they were") {
  Reals values = {1, 1, 3, 2, 1};
  Indices columns = {1, 0, 0, 1, 0};
  const Csr a(2, 2, values, columns, Indices{0, 3, 5});
  CHECK(values == Reals{1, 1, 3, 2, 1});
  CHECK(columns == Indices{1, 0, 0, 1, 0});
  std::ranges::fill(values, 0);
  std::ranges::fill(columns, 0);
  CHECK_CLOSE(a.to_dense(), {4, 1, 1, 2}, 0);
  CHECK(Csr(1, 1, Indices{3}, Indices{0}, Indices{0, 1}).dtype() == Dtype::float64);
  CHECK(Coo(1, 1, Indices{3}, Indices{0}, Indices{0}).dtype() == Dtype::float64);
}

TEST_CASE("duplicates are summed in the order given, and a zero sum stays stored") {
  on_each_device([](Device device) {
    const Model model{
        1, 2, {0, 0, 0, 0, 0, 0}, {1, 0, 1, 0, 1, 0}, {1e20, 1, -1e20, 1e20, 1, -1e20}};
    CHECK_CLOSE(model.csr(Dtype::float64, device).values(), {0, 1}, 0);
  });
}

TEST_CASE("transpose, adjoint, dense and type conversions match Eigen") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = random_matrix(33, 47, 400, dtype, 3);
    const Reference expected(model);
    const Csr a = model.csr(dtype, device);
    check_equal(a.transpose(), transposed(model));
    CHECK_CLOSE(a.adjoint().to_dense(), expected.dense(Op::adjoint));
    for (Layout layout : {Layout::row_major, Layout::column_major}) {
      const Dense dense = a.to_dense(layout);
      CHECK(dense.layout() == layout);
      CHECK(dense.device() == device);
      CHECK_CLOSE(dense, expected.dense());
    }
    for (Placement placement : all_placements) {
      check_equal(Csr::from_dense(Placed(33, 47, expected.dense(), placement, dtype, device)),
                  model);
    }
    CHECK(a.to("cpu").device().is_cpu());
    check_equal(a.to("cpu").to(device), model);
    CHECK(a.astype(Dtype::complex64).dtype() == Dtype::complex64);
    check_equal(a.astype(Dtype::complex64), model);
    check_equal(Csr(model.coo(dtype, device).astype(Dtype::complex64).to("cpu")), model);
    if (is_complex(dtype)) CHECK_ERROR(TypeError, a.astype(Dtype::float64), "complex", "float64");
  });
}

TEST_CASE("with_values takes the constructor's order, through every conversion") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = random_matrix(20, 15, 200, dtype, 4);
    const Model other = model.randomized(dtype, 5);
    const Vector values = make_vector(other.values, dtype);
    const Csr a = model.csr(dtype, device);
    check_equal(a.with_values(values), other);
    check_equal(a.with_values(values.to(device)).with_values(values), other);
    check_equal(a.to("cpu").with_values(values.to(device)), other);
    check_equal(model.csr(dtype).to(device).with_values(values), other);
    check_equal(a.astype(Dtype::complex64).with_values(values), other);
    CHECK(a.with_values(Reals(200, 1)).dtype() == dtype);
    CHECK(a.with_values(values).device() == device);
    CHECK_ERROR(ValueError, a.with_values(Reals(199)), "199", "200");
    check_equal(a, model);

    const Values stored = random_values(a.nnz(), dtype, 6);
    CHECK_CLOSE(a.transpose().with_values(make_vector(stored, dtype)).values(), stored);
  });
}

TEST_CASE("matrices without entries convert like any other") {
  CHECK(Csr().rows() == 0);
  CHECK(Csr(Coo()).nnz() == 0);
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const Model& model : {Model{0, 0}, Model{3, 0}, Model{0, 3}, Model{3, 2}}) {
      const Csr a = model.csr(dtype, device);
      check_equal(a, model);
      check_equal(a.adjoint(), transposed(model));
      check_equal(a.with_values(Reals()), model);
      check_equal(Csr::from_dense(a.to_dense()), model);
      check_equal(Csr(Coo(a)), model);
    }
  });
}

TEST_CASE("bad structure gets an error that names the position") {
  on_each_device([](Device device) {
    const Vector values = Vector::ones(4, Dtype::float64, device);
    const auto csr = [&](const Indices& columns, const Indices& offsets, int base = 0) {
      return Csr(3, 5, values, IndexArray(columns, device), IndexArray(offsets, device), base);
    };
    CHECK_ERROR(ValueError, csr({0, 1, 7, 9}, {0, 1, 1, 4}), "columns[2]", "7", "5");
    CHECK_ERROR(ValueError, csr({0, 1, 1, 5}, {0, 1, 1, 4}), "columns[3]", "5");
    CHECK_ERROR(ValueError, csr({0, -6, 0, 0}, {0, 1, 1, 4}), "columns[1]", "-6");
    CHECK_ERROR(ValueError, csr({1, 1, 0, 1}, {1, 2, 2, 5}, 1), "columns[2]", "0");
    CHECK_ERROR(ValueError, csr({0, 0, 0, 0}, {0, 3, 1, 4}), "offsets[2]");
    CHECK_ERROR(ValueError, csr({0, 0, 0, 0}, {1, 1, 1, 4}), "offsets[0]", "1");
    CHECK_ERROR(ValueError, csr({0, 0, 0, 0}, {0, 1, 1, 9}), "offsets[3]", "9", "4");
    CHECK_ERROR(ValueError, csr({0, 0, 0, 0}, {0, 1, 1, 2}), "offsets[3]", "2", "4");
    CHECK_ERROR(ValueError, csr({0, 0, 0, 0}, {0, 4}), "offsets", "2", "4");
    CHECK_ERROR(ValueError, csr({0, 0, 0}, {0, 1, 1, 4}), "columns", "3", "4");
    CHECK_ERROR(ValueError, csr({2, 2, 2, 2}, {2, 3, 3, 6}, 2), "base", "2");

    const auto coo = [&](const Indices& rows, const Indices& cols) {
      return Coo(3, 5, values, IndexArray(rows, device), IndexArray(cols, device));
    };
    CHECK_ERROR(ValueError, coo({0, 3, 0, 0}, {0, 0, 0, 0}), "row_indices[1]", "3");
    CHECK_ERROR(ValueError, coo({0, 0, 0, 0}, {0, 0, 0, -1}), "col_indices[3]", "-1");
    CHECK_ERROR(ValueError, coo({0, 0}, {0, 0, 0, 0}), "row_indices", "2", "4");
    CHECK_ERROR(TypeError, Coo(3, 5, values, values, values), "float64", "int");

    // Narrowed to 32 bits, this would be the valid column 1.
    CHECK_ERROR(ValueError, csr({0, 0, 0, (Index{1} << 32) + 1}, {0, 1, 1, 4}), "4294967297");
  });
  CHECK_ERROR(ValueError, Coo(-2, 1, Reals(), Indices(), Indices()), "-2");
  on_gpu([](Device gpu) {
    CHECK_ERROR(ValueError, Coo(1, 1, Vector::ones(1).to(gpu), Indices{0}, Indices{0}), "cpu",
                gpu.name());
  });
}

TEST_CASE("a matrix wider than the limit is refused, with the limit named") {
  const Index column = (Index{1} << 31) + 9;
  CHECK_ERROR(ValueError, Csr(1, column + 1, Reals{1}, Indices{column}, Indices{0, 1}), "2^31");
  CHECK_ERROR(ValueError, Coo(1, column + 1, Reals{1}, Indices{0}, Indices{column}), "2^31");
  CHECK_ERROR(ValueError, Coo(column + 1, 1, Reals{1}, Indices{column}, Indices{0}), "2^31");
  const Index last = (Index{1} << 31) - 2;
  const Csr widest(Coo(1, last + 1, Reals{1}, Indices{0}, Indices{last}));
  CHECK(to_std_vector<Index>(widest.columns()) == Indices{last});
}

TEST_SUITE_END();
