// The GPU's product, on the CPU too; the memory that products take; and the vendor's panels.
#include "sparse/spgemm/binned_product.hpp"

#include "sparse/sparse_data.hpp"
#include "sparse/spgemm/host_product.hpp"
#include "sparse/spgemm/product.hpp"
#include "sparse/spgemm/vendor.hpp"
#include "support/products.hpp"
#include "support/thread_count.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

namespace {

void check_binned(const ProductCase& test, Dtype dtype, Device device) {
  INFO(test.name);
  const Matrix a = matrix_of(test.a.astype(dtype).to(device));
  const Matrix b = matrix_of(test.b.astype(dtype).to(device));
  const BinnedProduct product(*a.pattern, *b.pattern);
  const Matrix c = allocate_values(product.pattern(), dtype);
  // All ones is NaN, so a value that is left out shows.
  c.values.fill(0xff);
  product.compute(a, b, c);
  CHECK(test.mismatch(make_csr(c)) == "");
}

}  // namespace

TEST_CASE("the binned product agrees with Eigen in every bin") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const ProductCase& test : product_cases(dtype)) check_binned(test, dtype, device);
  });
}

TEST_CASE("the binned product fits its lanes to the usual row, and hands on the longer ones") {
  constexpr Index rows = 8200;
  const auto pairs = [](Index row) { return row % 701 == 3 ? 9 : row % 53 == 0 ? 0 : 2; };
  const Model a = random_rows(rows, 300, pairs, Dtype::complex128, 1);
  for (const Index half : {6, 8, 12, 16}) {
    const auto length = [half](Index row) { return row % 3 == 0 ? half - 1 : half; };
    const Model b = random_rows(300, 400, length, Dtype::complex128, 2);
    const ProductCase test("many short rows", a, b, product_of(a, b), true);
    on_each_device([&](Device device) { check_binned(test, Dtype::complex128, device); });
  }
}

TEST_CASE("the binned product takes a row of a million entries") {
  const ProductCase longest = million_entry_row();
  on_each_device([&](Device device) { check_binned(longest, Dtype::float64, device); });
}

TEST_CASE("a product's plan computes new values without an allocation") {
  on_each_device([](Device device) {
    for (const ProductCase& test : product_cases(Dtype::float64)) {
      INFO(test.name);
      const Matrix a = matrix_of(test.a.to(device));
      const Matrix b = matrix_of(test.b.to(device));
      Matrix c;
      const Product product(a, b, c);
      c.values.fill(0xff);
      const Index allocations = memory_use(device).allocations;
      product.compute(a, b, c);
      CHECK(memory_use(device).allocations == allocations);
      CHECK(test.mismatch(make_csr(c)) == "");
    }
  });
}

TEST_CASE("the CPU's product has the same bits with any number of threads") {
  const auto length = [](Index row) { return row % 900 == 5 ? 2000 : row % 9; };
  const Csr a = random_rows(5000, 5000, length, Dtype::float64, 1).csr(Dtype::float32);
  const Csr first = a * a;
  for (const int threads : {1, 2, 5}) {
    const ThreadCount count(threads);
    for (const Csr& again : {a * a, ProductPlan(a, a).compute(a, a)}) {
      CHECK(same_pattern(*matrix_of(again).pattern, *matrix_of(first).pattern));
      CHECK(same_bits(again.values(), first.values()));
    }
  }
}

TEST_CASE("the square of a 1,700 x 1,700 matrix of ones takes little memory") {
  constexpr Index n = 1700;
  on_each_device([](Device device) {
    const Vector ones = Vector::ones(n * n).to(device);
    const Csr a = Csr::from_dense({ones.view().data, Dtype::float64, device, n, n, n, 1});
    MemoryUse& use = memory_use(device);
    const Index before = use.peak = use.bytes.load();
    const Csr c = a * a;
    CHECK(use.peak - before < 2 * 12 * n * n);
    CHECK(to_std_vector<double>(c.values()) == std::vector<double>(n * n, n));
  });
}

TEST_CASE("the CPU stops counting a product's entries once they cannot fit") {
  constexpr Index n = 3'000'000;
  const Vector ones = Vector::ones(n);
  const Csr column = Csr::from_dense(ones);
  const Csr row = column.transpose();
  CHECK_ERROR(MemoryError, host_product(matrix_of(column), matrix_of(row)), "at least", "12 bytes");
}

TEST_CASE("the vendor's product goes in panels under a budget for scratch memory") {
  on_cuda([](Device device) {
    // Odd lengths leave panels off every alignment, and one stretch of rows has no products.
    const auto length = [](Index row) { return row / 5000 == 1 ? 0 : 15 + row % 7; };
    const Model model = random_rows(20'001, 20'001, length, Dtype::complex128, 1);
    for (const Dtype dtype : {Dtype::float32, Dtype::complex128}) {
      const Csr host = model.csr(dtype);
      const Csr expected = host * host;
      const Matrix a = matrix_of(host.to(device));
      Index panels = 0;
      vendor_product(a, a, Index{1} << 40, &panels);
      CHECK(panels == 1);
      // The 3.6 million products alone take more than this.
      const Matrix c = vendor_product(a, a, Index{16} << 20, &panels);
      CHECK(panels > 1);
      REQUIRE(same_pattern(*c.pattern, *matrix_of(expected).pattern));
      CHECK_CLOSE(c.value_view(), values_of(expected.values()));
      CHECK_ERROR(MemoryError, vendor_product(a, a, 1), "row 0", "scratch");
    }
  });
}
