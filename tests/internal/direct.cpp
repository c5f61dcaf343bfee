// The direct solver's estimates, and its use as a preconditioner.
#include "direct/direct.hpp"

#include "device/loop.hpp"
#include "sparse/sparse_data.hpp"
#include "support/reference.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

TEST_SUITE_BEGIN("direct");

TEST_CASE("an estimate counts the factors, and heeds its budget") {
  on_each_device([](Device device) {
    for (const Model& model : {random_definite(200, Dtype::float64, 1), poisson(20)}) {
      const Csr a = model.csr(Dtype::float64, device);
      const FactorEstimate estimate = estimate_factors(matrix_of(a));
      REQUIRE(estimate.fits);
      CHECK(estimate.entries == Direct(matrix_of(a), {}, estimate.analysis).entries());
      CHECK(estimate.bytes > 8 * estimate.entries);
      CHECK(estimate_factors(matrix_of(a), {estimate.bytes, estimate.flops}).fits);
      CHECK(!estimate_factors(matrix_of(a), {.bytes = estimate.bytes - 1}).fits);
      CHECK(!estimate_factors(matrix_of(a), {.flops = estimate.flops - 1}).fits);
    }
  });
}

TEST_CASE("a direct preconditioner inverts its matrix, and follows its values") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = random_definite(40, dtype, 1);
    const Values x = random_values(40 * 3, dtype, 2);
    const Dense b = make_dense(40, 3, reference::product(40, 40, 3, Reference(model).dense(), x),
                               dtype, device);
    Dense found = Dense::empty(40, 3, dtype, device);
    Direct direct(matrix_of(model.csr(dtype, device)));
    direct.apply(b, found);
    CHECK_CLOSE(found, x);
    direct.refresh(matrix_of(model.scaled(-2).csr(dtype, device)));
    direct.apply(b, found);
    CHECK_CLOSE(found, reference::combine(-0.5, x, 0, x));
  });
}

TEST_CASE("a graph holds a direct solve, and sees an update that moves no front") {
  on_each_device([](Device device) {
    const Model model = poisson(90);
    const Values x = random_values(model.rows, Dtype::float64, 2);
    const Vector b = make_vector(Reference(model).times(x), Dtype::float64, device);
    Vector found = Vector::empty(model.rows, Dtype::float64, device);
    Direct direct(matrix_of(model.csr(Dtype::float64, device)));
    REQUIRE(direct.capturable());
    const detail::Buffer running = detail::Buffer::of<int>(device, 1).fill(1);
    Loop loop(
        device, running.as<int>(), [&] { direct.apply(b, found); }, 1);
    loop.run(3, true);
    CHECK_CLOSE(found, x, 1e-10);
    REQUIRE(direct.refresh(matrix_of(model.scaled(-2).csr(Dtype::float64, device))));
    loop.run(3, true);
    CHECK_CLOSE(found, reference::combine(-0.5, x, 0, x), 1e-10);
  });
}
