// Least squares, against closed forms and Eigen's products.
#include <sparsa/lstsq.hpp>

#include "support/reference.hpp"

using namespace sparsa;
using namespace support;

TEST_SUITE_BEGIN("lstsq");

TEST_CASE("lstsq fits a line, shares out a sum, and damps") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const double tolerance = is_single(dtype) ? 1e-4 : 1e-7;
    for (const std::string method : {"lsmr", "lsqr"}) {
      INFO(method);
      LstsqOptions options{.method = method, .device = device.name()};
      const auto solve = [&](const Model& a, const Values& b) {
        return lstsq(a.csr(dtype), make_vector(b, dtype), options);
      };
      CHECK_CLOSE(solve(from_rows(3, 2, {1, 0, 1, 1, 1, 2}), {1, 2, 4}), {5. / 6, 1.5}, tolerance);
      CHECK_CLOSE(solve(from_rows(1, 2, {3, 40}), {1609}), {3, 40}, tolerance);
      CHECK_CLOSE(solve(from_rows(2, 2, {3, 40, 3, 40}), {0, 3218}), {3, 40}, tolerance);
      options.damp = 2;
      CHECK_CLOSE(solve(from_rows(2, 2, {1, 0, 0, 96}), {5, 9220}), {1, 96}, tolerance);
    }
  });
}

TEST_CASE("lstsq meets the normal equations, in place and from a guess") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = random_matrix(90, 30, 700, dtype, 1);
    const Reference a(model);
    const Values b = random_values(90, dtype, 2);
    Vector memory = make_vector(b, dtype, device);
    const View x = memory.view().transposed().columns(0, 30).transposed();
    LstsqReport report;
    lstsq_into(model.csr(dtype, device), memory, x, {.damp = 0.5}, x, &report);

    const Values r = reference::combine(1, b, -1, a.times(values_of(x)));
    const Values normal = reference::combine(1, a.times(r, Op::adjoint), -0.25, values_of(x));
    CHECK(reference::norm(normal) <= (is_single(dtype) ? 1e-4 : 1e-7) * reference::norm(r));
    CHECK(report.converged);
    CHECK(report.residual == doctest::Approx(reference::norm(r) / reference::norm(b)));
  });
}

TEST_CASE("lstsq promotes types, and reports a failure with its best iterate") {
  const Csr a = tridiagonal(20).csr(Dtype::float32);
  const Dense b = make_dense(20, 2, random_values(40, Dtype::complex128, 1), Dtype::complex128);
  CHECK(lstsq(a, b).dtype() == Dtype::complex128);
  LstsqReport report;
  try {
    lstsq(a, b, {.maxiter = 3}, &report);
    FAIL("three iterations cannot be enough");
  } catch (const ConvergenceError& error) {
    CHECK(error.report().reason == "maxiter");
    CHECK(error.x().cols() == 2);
    CHECK(report.columns.size() == 2);
    CHECK(report.residual < 1);
  }
}

TEST_CASE("lstsq names what is wrong with its arguments") {
  const Csr a = from_rows(3, 2, {1, 0, 1, 1, 1, 2}).csr();
  const Vector b{1, 2, 4};
  Vector x(3);
  Vector narrow(2, Dtype::float32);
  const auto nothing = [](ConstView, View) {};
  const LinearOperator forward(3, 2, Dtype::float64, Device(), nothing);
  CHECK_ERROR(ValueError, lstsq(a, Vector(2)), "b is 2 x 1", "A is 3 x 2");
  CHECK_ERROR(ValueError, lstsq_into(a, b, x), "x is 3 x 1", "must be 2 x 1");
  CHECK_ERROR(TypeError, lstsq_into(a, b.astype(Dtype::complex64), narrow), "b is complex64");
  CHECK_ERROR(ValueError, lstsq(forward, b), "no adjoint");
  CHECK_ERROR(TypeError, lstsq_into(forward, b, narrow), "the operator is float64");
  CHECK_ERROR(ValueError, solve(a, b), "square", "lstsq");
  CHECK_ERROR(ValueError, LstsqOptions().set("dump", "1"), "did you mean \"damp\"");
}
