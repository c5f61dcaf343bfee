// sparsa.h: devices, dense and sparse arrays, their products, and files.
#include <cerrno>

#include "capi_support.hpp"
#include "support/reference.hpp"

namespace capi {
namespace {

using support::random_values;
using support::Values;
namespace reference = support::reference;

constexpr std::pair<sparsa_op, sparsa::Op> ops[] = {{SPARSA_OP_NONE, sparsa::Op::none},
                                                    {SPARSA_OP_TRANSPOSE, sparsa::Op::transpose},
                                                    {SPARSA_OP_ADJOINT, sparsa::Op::adjoint}};

sparsa_scalar scalar(sparsa::Scalar value) { return {value.real(), value.imag()}; }

TEST_CASE("C: the devices are those of the C++ interface") {
  CHECK(std::string(sparsa_version()) == sparsa::version());
  const std::vector<sparsa::Device> expected = sparsa::devices();
  int64_t count = 0;
  REQUIRE_OK(sparsa_devices(nullptr, 0, &count));
  REQUIRE(count == std::ssize(expected));
  std::vector<sparsa_device> listed(count + 1, -7);
  REQUIRE_OK(sparsa_devices(listed.data(), count + 1, &count));
  CHECK(listed.front() == SPARSA_CPU);
  CHECK(listed.back() == -7);
  for (int64_t i = 0; i < count; ++i) {
    auto info = sized<sparsa_device_info>();
    REQUIRE_OK(sparsa_device_describe(listed[i], &info));
    CHECK(std::string(info.name) == expected[i].name());
    CHECK(std::string(info.description) == expected[i].description());
    CHECK(device_for(expected[i]) == listed[i]);
  }
  sparsa_device found = -7;
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_device_find("tpu", &found), "tpu");
  CHECK_STATUS(SPARSA_DEVICE_ERROR, sparsa_device_find("cuda:999", &found), support::why_no_cuda());
  CHECK(found == -7);
}

TEST_CASE("C: a dense array starts as zeros in its layout, and freeing returns its memory") {
  on_each_device([](sparsa_device device) {
    const auto memory_in_use = [&] {
      auto info = sized<sparsa_device_info>();
      REQUIRE_OK(sparsa_device_describe(device, &info));
      return info.memory_in_use;
    };
    const int64_t before = memory_in_use();
    for (const sparsa_layout layout : {SPARSA_ROW_MAJOR, SPARSA_COLUMN_MAJOR}) {
      Dense dense;
      auto view = sized<sparsa_view>();
      REQUIRE_OK(sparsa_device_wait_for_stream(device, nullptr));
      REQUIRE_OK(sparsa_dense_create(30, 20, SPARSA_COMPLEX64, device, layout, dense.out()));
      REQUIRE_OK(sparsa_device_signal_stream(device, nullptr));
      REQUIRE_OK(sparsa_device_synchronize(device));
      REQUIRE_OK(sparsa_dense_view(dense, &view));
      CHECK(view.dtype == SPARSA_COMPLEX64);
      CHECK(view.device == device);
      CHECK(view.row_stride == (layout == SPARSA_ROW_MAJOR ? 20 : 1));
      CHECK(view.col_stride == (layout == SPARSA_ROW_MAJOR ? 1 : 30));
      CHECK(memory_in_use() >= before + 600 * 8);
      CHECK_CLOSE(values_of(&view), Values(600), 0);
    }
    REQUIRE_OK(sparsa_device_release_memory(device));
    CHECK(memory_in_use() == before);
  });
}

TEST_CASE("C: the dense operations agree with Eigen") {
  support::on_each_device_and_dtype([](sparsa::Device where, sparsa::Dtype type) {
    const sparsa_device device = device_for(where);
    const sparsa_dtype dtype = dtype_for(type);
    const double tolerance = support::rounding(type);
    const sparsa::Scalar alpha = support::coefficient({1.5, -2}, type);
    const sparsa::Scalar beta = support::coefficient({-0.5, 0.25}, type);
    const Values p = random_values(9, type, 1);
    const Values q = random_values(9, type, 2);
    const Values r = random_values(9, type, 3);

    const Array x(p, dtype, device);
    const Array y(q, dtype, device);
    sparsa_scalar sum{};
    double norm = 0;
    REQUIRE_OK(sparsa_dot(x, y, &sum));
    REQUIRE_OK(sparsa_nrm2(x, &norm));
    CHECK_CLOSE(Values{{sum.real, sum.imag}, norm}, {reference::dot(p, q), reference::norm(p)},
                tolerance);
    REQUIRE_OK(sparsa_scal(scalar(beta), y));
    REQUIRE_OK(sparsa_axpy(scalar(alpha), x, y));
    CHECK_CLOSE(values_of(y), reference::combine(alpha, p, beta, q), tolerance);

    const Array a(p, dtype, device, 3, SPARSA_COLUMN_MAJOR);
    const Array b(q, dtype, device, 3);
    for (const auto& [op_a, expected_a] : ops) {
      const Values left = reference::apply(expected_a, 3, 3, p);
      const Values u = random_values(3, type, 4);
      const Values v = random_values(3, type, 5);
      const Array result(v, dtype, device);
      REQUIRE_OK(
          sparsa_gemv(scalar(alpha), a, Array(u, dtype, device), scalar(beta), result, op_a));
      CHECK_CLOSE(values_of(result),
                  reference::combine(alpha, reference::product(3, 3, 1, left, u), beta, v),
                  tolerance);
      for (const auto& [op_b, expected_b] : ops) {
        const Values product =
            reference::product(3, 3, 3, left, reference::apply(expected_b, 3, 3, q));
        const Array c(r, dtype, device, 3);
        REQUIRE_OK(sparsa_gemm(scalar(alpha), a, b, scalar(beta), c, op_a, op_b));
        CHECK_CLOSE(values_of(c), reference::combine(alpha, product, beta, r), tolerance);
      }
    }
  });
}

TEST_CASE("C: sparse products and transposes agree with Eigen") {
  support::on_each_device_and_dtype([](sparsa::Device where, sparsa::Dtype type) {
    const sparsa_device device = device_for(where);
    const sparsa_dtype dtype = dtype_for(type);
    const double tolerance = support::rounding(type);
    const sparsa::Scalar alpha = support::coefficient({1.5, -2}, type);
    const sparsa::Scalar beta = support::coefficient({-0.5, 0.25}, type);
    const support::Model model = support::random_matrix(23, 17, 120, type, 1);
    const support::Reference expected(model);
    const Csr csr = make_csr(model, dtype, device);
    const Coo coo = make_coo(model, dtype, device);
    for (const auto& [op, expected_op] : ops) {
      Csr transposed;
      REQUIRE_OK(sparsa_csr_transpose(csr, op, transposed.out()));
      CHECK_CLOSE(values_of(transposed), expected.dense(expected_op), tolerance);

      const Values p = random_values(op == SPARSA_OP_NONE ? 17 : 23, type, 2);
      const Values q = random_values(op == SPARSA_OP_NONE ? 23 : 17, type, 3);
      const Values product = reference::combine(alpha, expected.times(p, expected_op), beta, q);
      for (const sparsa_algorithm algorithm : {SPARSA_ALGORITHM_AUTO, SPARSA_ALGORITHM_VENDOR}) {
        const Array x(p, dtype, device);
        const Array y(q, dtype, device);
        const Array z(q, dtype, device);
        REQUIRE_OK(sparsa_csr_prepare_spmv(csr, op, algorithm, nullptr));
        REQUIRE_OK(sparsa_csr_spmv(scalar(alpha), csr, x, scalar(beta), y, op, algorithm));
        REQUIRE_OK(sparsa_coo_spmv(scalar(alpha), coo, x, scalar(beta), z, op, algorithm));
        CHECK_CLOSE(values_of(y), product, tolerance);
        CHECK_CLOSE(values_of(z), product, tolerance);
      }
    }
    auto plan = sized<sparsa_spmv_plan_info>();
    REQUIRE_OK(sparsa_csr_prepare_spmv(csr, SPARSA_OP_NONE, SPARSA_ALGORITHM_VENDOR, &plan));
    CHECK(std::string(plan.route) == (is_cuda(device) ? "cusparse" : "csr"));
  });
}

TEST_CASE("C: CSR arrays may count from 1, unsorted and with duplicates") {
  const std::vector<double> values{1, 1, 3, 2, 1};
  const std::vector<int32_t> columns{3, 1, 1, 2, 1};
  const std::vector<int64_t> offsets{1, 4, 6};
  const sparsa_view given[] = {host_view(values), host_view(columns), host_view(offsets)};
  Csr on_host;
  REQUIRE_OK(sparsa_csr_create(2, 3, &given[0], &given[1], &given[2], 1, on_host.out()));
  on_each_device([&](sparsa_device device) {
    Csr a;
    REQUIRE_OK(sparsa_csr_convert(on_host, SPARSA_FLOAT32, device, a.out()));
    auto info = sized<sparsa_matrix_info>();
    REQUIRE_OK(sparsa_csr_describe(a, &info));
    CHECK(info.rows == 2);
    CHECK(info.cols == 3);
    CHECK(info.nnz == 4);
    CHECK(info.dtype == SPARSA_FLOAT32);
    CHECK(info.device == device);

    sparsa_view stored[] = {sized<sparsa_view>(), sized<sparsa_view>(), sized<sparsa_view>()};
    REQUIRE_OK(sparsa_csr_arrays(a, &stored[0], nullptr, nullptr));
    REQUIRE_OK(sparsa_csr_arrays(a, nullptr, &stored[1], &stored[2]));
    CHECK_CLOSE(values_of(&stored[0]), {4, 1, 1, 2}, 0);
    CHECK_CLOSE(values_of(&stored[1]), {0, 2, 0, 1}, 0);
    CHECK_CLOSE(values_of(&stored[2]), {0, 2, 4}, 0);
    CHECK(stored[1].dtype == SPARSA_INT32);
    CHECK(stored[2].dtype == SPARSA_INT64);

    Csr from_device_arrays;
    REQUIRE_OK(
        sparsa_csr_create(2, 3, &stored[0], &stored[1], &stored[2], 0, from_device_arrays.out()));
    CHECK_CLOSE(values_of(from_device_arrays), {4, 0, 1, 1, 2, 0}, 0);

    Csr changed;
    REQUIRE_OK(sparsa_csr_with_values(a, Array({1, 2, 3, 4, 5}, SPARSA_FLOAT64, SPARSA_CPU),
                                      changed.out()));
    CHECK_CLOSE(values_of(changed), {5, 0, 1, 5, 4, 0}, 0);
  });
}

TEST_CASE("C: dense to CSR to triplets, and triplets that count from 1") {
  on_each_device([](sparsa_device device) {
    Csr csr;
    Coo coo;
    REQUIRE_OK(
        sparsa_csr_from_dense(Array({0, 7, 0, 8, 0, 9}, SPARSA_FLOAT64, device, 3), csr.out()));
    REQUIRE_OK(sparsa_coo_from_csr(csr, coo.out()));
    auto info = sized<sparsa_matrix_info>();
    REQUIRE_OK(sparsa_coo_describe(coo, &info));
    CHECK(info.rows == 2);
    CHECK(info.cols == 3);
    CHECK(info.nnz == 3);
    CHECK(info.device == device);
    sparsa_view stored[] = {sized<sparsa_view>(), sized<sparsa_view>(), sized<sparsa_view>()};
    REQUIRE_OK(sparsa_coo_arrays(coo, &stored[0], &stored[1], &stored[2]));
    CHECK_CLOSE(values_of(&stored[0]), {7, 8, 9}, 0);
    CHECK_CLOSE(values_of(&stored[1]), {0, 1, 1}, 0);
    CHECK_CLOSE(values_of(&stored[2]), {1, 0, 2}, 0);
  });
  const std::vector<int32_t> numbers{2, 1};
  const sparsa_view view = host_view(numbers);
  Coo coo;
  Csr csr;
  REQUIRE_OK(sparsa_coo_create(2, 2, &view, &view, &view, 1, coo.out()));
  REQUIRE_OK(sparsa_csr_from_coo(coo, csr.out()));
  CHECK_CLOSE(values_of(csr), {1, 0, 0, 2}, 0);
}

TEST_CASE("C: files read back as they were written, or as the kind asked for") {
  const support::ScratchFolder folder;
  const Values elements{0, 0.1, {0, -3}, 0, 5, 0};
  const support::Model model = support::from_rows(2, 3, elements);
  on_each_device([&](sparsa_device device) {
    const auto csr_file = folder / "csr.mtx";
    const auto coo_file = folder / "coo.mtx.gz";
    const auto dense_file = folder / "dense.mtx";
    REQUIRE_OK(sparsa_write_csr(csr_file.c_str(), make_csr(model, SPARSA_COMPLEX128, device)));
    REQUIRE_OK(sparsa_write_coo(coo_file.c_str(), make_coo(model, SPARSA_COMPLEX128, device)));
    REQUIRE_OK(
        sparsa_write_dense(dense_file.c_str(), Array(elements, SPARSA_COMPLEX128, device, 3)));
    for (const auto& file : {csr_file, coo_file, dense_file}) {
      Csr sparse;
      Dense dense;
      REQUIRE_OK(sparsa_read(file.c_str(), sparse.out(), nullptr));
      REQUIRE_OK(sparsa_read(file.c_str(), nullptr, dense.out()));
      CHECK_CLOSE(values_of(sparse), elements, 0);
      CHECK_CLOSE(values_of(dense), elements, 0);

      // They start out set, to show that the kind which the file does not hold is cleared.
      sparsa_csr* if_sparse = sparse;
      sparsa_dense* if_dense = dense;
      REQUIRE_OK(sparsa_read(file.c_str(), &if_sparse, &if_dense));
      REQUIRE((if_sparse == nullptr) == (file == dense_file));
      REQUIRE((if_dense != nullptr) == (file == dense_file));
      CHECK_CLOSE(file == dense_file ? values_of(if_dense) : values_of(if_sparse), elements, 0);
      REQUIRE_OK(sparsa_csr_free(if_sparse));
      REQUIRE_OK(sparsa_dense_free(if_dense));
    }
  });
}

TEST_CASE("C: an absent file sets errno, and a broken one gives its line") {
  const support::ScratchFolder folder;
  const auto absent = folder / "100%s.mtx";
  Csr a;
  errno = 0;
  const sparsa_status status = sparsa_read(absent.c_str(), a.out(), nullptr);
  const int error_number = errno;
  CHECK_STATUS(SPARSA_FILE_ERROR, status, "100%s.mtx");
  CHECK(error_number == ENOENT);
  const auto broken =
      folder.write("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n0 1 4\n");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_read(broken.c_str(), a.out(), nullptr), "line 3");
  CHECK(*a.out() == nullptr);
}

}  // namespace
}  // namespace capi
