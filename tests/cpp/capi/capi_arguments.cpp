// sparsa.h: wrong arguments. tests/python/c_guards.py has null pointers and wrong struct sizes.
#include <cstdint>
#include <thread>

#include "capi_support.hpp"

namespace capi {
namespace {

TEST_CASE("C: reading needs one of its two outputs") {
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_read("a.mtx", nullptr, nullptr), "both NULL");
}

TEST_CASE("C: numbers outside their enumerations are refused, and nothing is written") {
  const Csr a = make_csr(support::tridiagonal(2), SPARSA_FLOAT64, SPARSA_CPU);
  const Array x({1, 2}, SPARSA_FLOAT64, SPARSA_CPU);
  Dense dense;
  Csr csr;
  int64_t count = -7;
  CHECK_STATUS(SPARSA_TYPE_ERROR, sparsa_dense_create(1, 1, 0, SPARSA_CPU, 0, dense.out()),
               "dtype: 0");
  CHECK_STATUS(SPARSA_TYPE_ERROR, sparsa_csr_convert(a, 8, SPARSA_CPU, csr.out()), "dtype: 8");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_csr_to_dense(a, 2, dense.out()), "layout: 2");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_csr_transpose(a, -1, csr.out()), "op: -1");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_csr_spmv(one, a, x, one, x, 0, 2), "algorithm: 2");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_device_synchronize(-1), "device: -1");
  CHECK_STATUS(SPARSA_DEVICE_ERROR, sparsa_device_release_memory(INT32_MAX), "release_memory");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_devices(nullptr, -1, &count), "capacity");
  CHECK(*dense.out() == nullptr);
  CHECK(*csr.out() == nullptr);
  CHECK(count == -7);
  CHECK_CLOSE(values_of(x), {1, 2}, 0);
}

TEST_CASE("C: a view that cannot describe memory is refused") {
  on_each_device([](sparsa_device device) {
    const Array x({1, 2}, SPARSA_FLOAT64, device);
    const auto scale = [&](void (*spoil)(sparsa_view&)) {
      sparsa_view view = x.view;
      spoil(view);
      return sparsa_scal({2, 0}, &view);
    };
    CHECK_STATUS(SPARSA_VALUE_ERROR, scale([](sparsa_view& v) { v.data = nullptr; }), "x");
    CHECK_STATUS(SPARSA_VALUE_ERROR, scale([](sparsa_view& v) { v.rows = -2; }), "-2");
    CHECK_STATUS(SPARSA_VALUE_ERROR, scale([](sparsa_view& v) { v.cols = -3; }), "-3");
    CHECK_STATUS(SPARSA_VALUE_ERROR, scale([](sparsa_view& v) { v.device = -1; }), "x: -1");
    CHECK_STATUS(SPARSA_TYPE_ERROR, scale([](sparsa_view& v) { v.dtype = 0; }), "x: 0");
    CHECK_STATUS(SPARSA_TYPE_ERROR, scale([](sparsa_view& v) { v.dtype = SPARSA_INT64; }), "int64");
    CHECK_CLOSE(values_of(x), {1, 2}, 0);
    REQUIRE_OK(scale([](sparsa_view& v) {
      v.data = nullptr;
      v.rows = 0;
    }));
  });
}

TEST_CASE("C: an array too large for any machine is a memory error") {
  on_each_device([](sparsa_device device) {
    Dense dense;
    CHECK_STATUS(SPARSA_MEMORY_ERROR,
                 sparsa_dense_create(1 << 28, 1 << 28, SPARSA_FLOAT64, device, SPARSA_ROW_MAJOR,
                                     dense.out()),
                 "bytes");
    REQUIRE_OK(sparsa_dense_create(2, 2, SPARSA_FLOAT64, device, SPARSA_ROW_MAJOR, dense.out()));
  });
}

TEST_CASE("C: each thread has its own message, which a success leaves alone") {
  CHECK(sparsa_scal(one, nullptr) == SPARSA_VALUE_ERROR);
  std::string before;
  std::string after;
  std::thread([&] {
    before = sparsa_error_message();
    sparsa_device_find(nullptr, nullptr);
    after = sparsa_error_message();
  }).join();
  REQUIRE_OK(sparsa_device_synchronize(SPARSA_CPU));
  CHECK(before.empty());
  CHECK(after == "sparsa_device_find: device is NULL");
  CHECK(std::string(sparsa_error_message()) == "sparsa_scal: x is NULL");
}

}  // namespace
}  // namespace capi
