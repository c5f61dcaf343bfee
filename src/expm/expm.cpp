// The public expm_multiply: checks, the choice of a series, and the order of the times.
#include <numeric>
#include <sparsa/algebra.hpp>
#include <sparsa/expm.hpp>

#include "analysis/finite_copy.hpp"
#include "core/message.hpp"
#include "core/poll.hpp"
#include "expm/evolution.hpp"
#include "expm/spectrum.hpp"
#include "operator/matrix_or_operator.hpp"

namespace sparsa {

using namespace detail;

namespace {

void check_arguments(const MatrixOrOperator& a, ConstView b, std::span<const Scalar> times, View x,
                     const ExpmOptions& options) {
  const auto [rows, cols] = shape_in(a);
  if (rows != cols) fail("A must be square, but is ", shape_text(rows, cols));
  check_view(b, "B");
  if (b.rows != rows) fail("B has ", b.rows, " rows but A has ", rows);
  check_output(x, "x");
  check_scalar_type(x.dtype, "x");
  check_convertible(b.dtype, x.dtype, "B");
  if (x.rows != rows * std::ssize(times) || x.cols != b.cols) {
    fail("x is ", shape_text(x), ", but must be ", shape_text(rows * std::ssize(times), b.cols),
         ": B's rows once for each time");
  }
  for (const Scalar t : times) {
    if (!std::isfinite(std::abs(t))) fail("t must be finite");
    check_coefficient(t, "t", x.dtype);
  }
  if (options.max_products < 1) fail("max_products must be positive, not ", options.max_products);
  require_finite(b, "B");
}

/// Whether A is Hermitian. A skew-Hermitian A is made so, with the times rotated to keep t A.
bool make_hermitian(MatrixOrOperator& a, std::vector<Scalar>& times) {
  const Csr* matrix = std::get_if<Csr>(&a);
  if (matrix == nullptr) return std::get<LinearOperator>(a).hermitian();
  if (is_hermitian(*matrix)) return true;
  if (!is_complex(matrix->dtype())) return false;
  const Csr turned = Scalar(0, 1) * *matrix;
  if (!is_hermitian(turned)) return false;
  a = turned;
  for (Scalar& t : times) t *= Scalar(0, -1);
  return true;
}

/// Outwards from zero, one side of it and then the other.
std::vector<Index> order_of(const std::vector<Scalar>& times) {
  std::vector<Index> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index j) {
    return std::pair(times[j].real() + times[j].imag() < 0, std::abs(times[j]));
  });
  return order;
}

/// Whether `from` lies between 0 and `to`. Otherwise a step would go back, and amplify errors.
bool is_on_the_way(Scalar from, Scalar to) {
  return from == 0.0 || (std::abs(from) <= std::abs(to) &&
                         std::abs(from / std::abs(from) - to / std::abs(to)) < 1e-14);
}

Dtype type_for(const MatrixOrOperator& a, Dtype b, Scalar t) {
  const Dtype real_time = promoted(a, b);
  if (t.imag() == 0) return real_time;
  return real_time == Dtype::float32 || real_time == Dtype::complex64 ? Dtype::complex64
                                                                      : Dtype::complex128;
}

}  // namespace

void expm_multiply_into(const MatrixOrOperator& a, ConstView b, std::span<const Scalar> times,
                        View x, const ExpmOptions& options) {
  check_arguments(a, b, times, x, options);
  MatrixOrOperator ready = placed(a, options.device, x.dtype);
  if (x.size() == 0) return;
  announce({.name = "applying the exponential"});
  Horizon horizon{{times.begin(), times.end()}, options.max_products};
  const bool hermitian = make_hermitian(ready, horizon.times);
  FusedOperator generator(ready, x.dtype);
  const auto stepper = (hermitian ? make_chebyshev : make_taylor)(generator, horizon);
  const std::vector<Index> order = order_of(horizon.times);

  const StagedInput input(b, !overlaps(b, x));
  for (Index first = 0; first < b.cols; first += kernels::max_columns) {
    const Index count = std::min<Index>(kernels::max_columns, b.cols - first);
    Evolution evolution(generator, static_cast<int>(count));
    std::optional<Scalar> now;
    for (const Index j : order) {
      const Scalar t = horizon.times[j];
      if (!now || !is_on_the_way(*now, t)) {
        evolution.load(input.view().columns(first, count));
        now = 0;
      }
      if (t != *now) stepper->advance(evolution, t - *now);
      now = t;
      const View part = x.columns(first, count).transposed().columns(j * b.rows, b.rows);
      evolution.store(part.transposed());
    }
  }
}

Vector expm_multiply(const MatrixOrOperator& a, const Vector& b, Scalar t,
                     const ExpmOptions& options) {
  Vector x = Vector::empty(b.size(), type_for(a, b.dtype(), t), b.device());
  expm_multiply_into(a, b, {&t, 1}, x, options);
  return x;
}

Dense expm_multiply(const MatrixOrOperator& a, const Dense& b, Scalar t,
                    const ExpmOptions& options) {
  Dense x = Dense::empty(b.rows(), b.cols(), type_for(a, b.dtype(), t), b.device(), b.layout());
  expm_multiply_into(a, b, {&t, 1}, x, options);
  return x;
}

}  // namespace sparsa
