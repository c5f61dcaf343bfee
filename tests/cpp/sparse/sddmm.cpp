#include "cpp/common.hpp"

TEST_SUITE_BEGIN("sddmm");

namespace {

/// The elements of a dense matrix at the model's entries, in the order of CSR.
Values sampled(const Model& model, const Values& dense) {
  const Reference reference(model);
  const Indices offsets = reference.offsets();
  const Indices columns = reference.columns();
  Values values;
  for (Index row = 0; row < model.rows; ++row) {
    for (Index k = offsets[row]; k < offsets[row + 1]; ++k) {
      values.push_back(dense[row * model.cols + columns[k]]);
    }
  }
  return values;
}

}  // namespace

TEST_CASE("sddmm agrees with Eigen for each pair of ops and each placement") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    constexpr Index m = 13;
    constexpr Index n = 11;
    constexpr Index k = 9;
    const Model model = random_matrix(m, n, 60, dtype, 1);
    const Csr a = model.csr(dtype, device);
    const Scalar alpha = coefficient(0.5 + 1i, dtype);
    const Scalar beta = coefficient(-2.0 + 0.5i, dtype);
    const Values x = random_values(m * k, dtype, 2);
    const Values y = random_values(k * n, dtype, 3);
    const Values expected = reference::combine(
        alpha, sampled(model, reference::product(m, k, n, x, y)), beta, Reference(model).values());
    // Each op undoes itself, so op(op(X)) is X.
    const auto stored = [&](Op op, Index rows, Index cols, const Values& values, Placement place) {
      return Placed(op == Op::none ? rows : cols, op == Op::none ? cols : rows,
                    reference::apply(op, rows, cols, values), place, dtype, device);
    };
    for (Op op_x : all_ops) {
      for (Op op_y : all_ops) {
        for (Placement place : all_placements) {
          INFO("ops ", op_x, " and ", op_y, ", placement ", place);
          const Csr result = sddmm(alpha, stored(op_x, m, k, x, place),
                                   stored(op_y, k, n, y, place), beta, a, {op_x, op_y});
          CHECK_CLOSE(result.values(), expected);
        }
      }
    }
    CHECK_CLOSE(a.values(), Reference(model).values());
  });
}

TEST_CASE("sddmm takes any inner size, and few entries or many") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (Index count : {5, 300}) {
      const Model model = random_matrix(20, 30, count, dtype, 4);
      const Csr a = model.csr(dtype, device);
      for (Index k : {0, 1, 2, 16, 131}) {
        INFO(count, " entries, k = ", k);
        const Values x = random_values(20 * k, dtype, 5);
        const Values y = random_values(k * 30, dtype, 6);
        const Dense left = make_dense(20, k, x, dtype, device, Layout::column_major);
        const Dense right = make_dense(k, 30, y, dtype, device);
        const Csr result = sddmm(1, left, right, 0, a);
        CHECK_CLOSE(result.values(), sampled(model, reference::product(20, k, 30, x, y)));
        CHECK(same_bits(result.values(), sddmm(1, left, right, 0, a).values()));
      }
    }
  });
}

TEST_CASE("sddmm shares the pattern, and reads nothing that it does not need") {
  on_each_device([](Device device) {
    const Dtype dtype = Dtype::float64;
    // Out of order, with a duplicate; row 1 and column 1 are empty.
    const Model model{3, 3, {2, 0, 0, 2}, {0, 2, 0, 0}, Values(4, not_a_number)};
    const Csr a = model.csr(dtype, device);
    const Csr result = sddmm(1, make_dense(3, 1, {1, infinity, 3}, dtype, device),
                             make_dense(1, 3, {10, infinity, 30}, dtype, device), 0, a);
    CHECK_CLOSE(result.values(), {10, 30, 30}, 0);
    CHECK(result.columns().data == a.columns().data);
    CHECK_CLOSE(result.with_values(Reals{1, 2, 3}).values(), {1, 2, 3}, 0);
  });
}

TEST_CASE("sddmm of empty matrices") {
  on_each_device([](Device device) {
    const Dtype dtype = Dtype::float64;
    for (const Model& model : {Model{0, 0}, Model{3, 0}, Model{0, 3}, Model{3, 3}}) {
      const Csr result = sddmm(1, Dense(model.rows, 2, dtype, device),
                               Dense(2, model.cols, dtype, device), 1, model.csr(dtype, device));
      CHECK(Indices{result.rows(), result.cols(), result.nnz()} ==
            Indices{model.rows, model.cols, 0});
    }
  });
}

TEST_CASE("sddmm names what is wrong with its operands") {
  on_each_device([](Device device) {
    const Dtype dtype = Dtype::float64;
    const Csr a = random_matrix(3, 4, 6, dtype, 7).csr(dtype, device);
    const Dense x(3, 2, dtype, device);
    const Dense y(2, 4, dtype, device);
    CHECK_ERROR(ValueError, sddmm(1, x, Dense(5, 4, dtype, device), 0, a), "3 x 2", "5 x 4");
    CHECK_ERROR(ValueError, sddmm(1, x, Dense(2, 5, dtype, device), 0, a), "2 x 5", "k x 4");
    CHECK_ERROR(ValueError, sddmm(1, x, y, 0, a, {Op::transpose}), "op(X) is 2 x 3");
    CHECK_ERROR(TypeError, sddmm(1, x, y.astype(Dtype::float32), 0, a), "Y", "float32");
    CHECK_ERROR(TypeError, sddmm(1, x, y, 1i, a), "beta", "complex");
    if (!device.is_cpu()) CHECK_ERROR(ValueError, sddmm(1, Dense(3, 2), y, 0, a), "one device");
  });
}

TEST_SUITE_END();
