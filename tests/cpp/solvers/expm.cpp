// The action of the exponential, against closed forms.
#include <numbers>
#include <sparsa/expm.hpp>

#include "support/reference.hpp"

using namespace sparsa;
using namespace support;

TEST_SUITE_BEGIN("expm");

TEST_CASE("expm_multiply damps or turns each mode of a chain by its eigenvalue") {
  constexpr Index n = 200;
  const auto evolved = [](Scalar t) {
    Values sum(n);
    for (const int mode : {1, 7, 150}) {
      const double angle = mode * std::numbers::pi / (n + 1);
      const Scalar factor = std::exp(t * (2 - 2 * std::cos(angle)));
      for (Index i = 0; i < n; ++i) sum[i] += factor * std::sin(angle * double(i + 1));
    }
    return sum;
  };
  on_each_device_and_dtype([&](Device device, Dtype dtype) {
    const Csr a = tridiagonal(n).csr(dtype, device);
    for (const Scalar t : {Scalar(2), Scalar(-2500), Scalar(0, 40), Scalar(-3, -5)}) {
      INFO(t);
      const Vector x = expm_multiply(a, make_vector(evolved(0), dtype), t, {.max_products = 2000});
      CHECK_CLOSE(x, evolved(t), (is_single(dtype) ? 1e-6 : 1e-14) * (10 + std::abs(t)));
    }
  });
}

TEST_CASE("expm_multiply rotates and shears, for several times at once and in place") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Csr a = from_rows(4, 4, {0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0}).csr(dtype);
    const Values times{10, -1, 0};
    Values expected;
    for (const Scalar t : times) expected.insert(expected.end(), {cos(t), sin(t), t, 1});
    Vector x = make_vector({1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0}, dtype, device);
    const ConstView b = x.view().transposed().columns(0, 4).transposed();
    expm_multiply_into(a, b, times, x, {.device = device.name()});
    CHECK_CLOSE(x, expected, is_single(dtype) ? 1e-5 : 1e-13);
  });
}

TEST_CASE("expm_multiply names what is wrong with its arguments") {
  const Csr a = tridiagonal(2).csr();
  const Vector b{1, 2};
  Vector x(2);
  CHECK_ERROR(ValueError, expm_multiply(a, Vector(3)), "B has 3 rows");
  CHECK_ERROR(ValueError, expm_multiply(from_rows(1, 2, {1, 1}).csr(), b), "square");
  CHECK_ERROR(ValueError, (expm_multiply_into(a, b, Values{1, 2}, x)), "must be 4 x 1");
  CHECK_ERROR(TypeError, (expm_multiply_into(a, b, Values{{0, 1}}, x)), "t is complex");
}
