#include <sparsa/eigenvalues.hpp>

#include "support/models.hpp"

using namespace sparsa;
using namespace support;

TEST_CASE("eigsh finds the smallest of a small matrix") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Csr a = tridiagonal(20).csr(dtype, device);
    Values exact;
    for (int j = 1; j <= 3; ++j) exact.emplace_back(2 - 2 * std::cos(j * M_PI / 21));
    CHECK_CLOSE(eigsh(a, {.k = 3, .device = device.name()}).values, exact);
    CHECK_CLOSE(eigsh(a, {.k = 2, .m = 2.0 * a, .device = device.name()}).values, {0.5, 0.5});
  });
}
