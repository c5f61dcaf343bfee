#include "support/values.hpp"

#include <cmath>
#include <cstring>
#include <random>
#include <sstream>

namespace support {

using namespace sparsa;

namespace {

// The loops below read complex numbers as pairs of doubles, since std::complex is slow unoptimised.
const double* parts_of(const Values& values) {
  return reinterpret_cast<const double*>(values.data());
}

template <class Real>
void fill(View to, const Values& values) {
  const Index width = is_complex(to.dtype) ? 2 : 1;
  const double* from = parts_of(values);
  for (Index i = 0; i < to.rows; ++i) {
    for (Index j = 0; j < to.cols; ++j, from += 2) {
      Real* element = static_cast<Real*>(to.data) + width * (i * to.row_stride + j * to.col_stride);
      for (Index part = 0; part < width; ++part) element[part] = static_cast<Real>(from[part]);
    }
  }
}

}  // namespace

Values random_values(Index size, Dtype dtype, unsigned seed) {
  // Knuth's MMIX generator: the same numbers with every standard library.
  std::uint64_t state = std::mt19937_64(seed)();
  Values values(size);
  double* parts = reinterpret_cast<double*>(values.data());
  const Index step = is_complex(dtype) ? 1 : 2;
  for (Index i = 0; i < 2 * size; i += step) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    parts[i] = static_cast<double>(state >> 11) * 0x1p-52 - 1;
  }
  return values;
}

Vector make_vector(const Values& values, Dtype dtype, Device device) {
  return Vector(make_dense(std::ssize(values), 1, values, dtype, device));
}

Dense make_dense(Index rows, Index cols, const Values& values, Dtype dtype, Device device,
                 Layout layout) {
  if (std::ssize(values) != rows * cols) throw std::logic_error("make_dense: wrong value count");
  Dense host(rows, cols, dtype, Device::cpu(), layout);
  (is_single(dtype) ? fill<float> : fill<double>)(host, values);
  if (device.is_cpu()) return host;
  return host.to(device);
}

Values values_of(ConstView view) { return to_std_vector<Scalar>(view); }

Scalar coefficient(Scalar value, Dtype dtype) { return is_complex(dtype) ? value : value.real(); }

bool is_single(Dtype dtype) { return dtype == Dtype::float32 || dtype == Dtype::complex64; }

double rounding(Dtype dtype) { return is_single(dtype) ? 1e-5 : 1e-13; }

bool same_bits(ConstView a, ConstView b) {
  if (a.dtype != b.dtype || a.rows != b.rows || a.cols != b.cols) return false;
  return a.size() == 0 ||
         std::memcmp(values_of(a).data(), values_of(b).data(), a.size() * sizeof(Scalar)) == 0;
}

std::string discrepancy(const Values& actual, const Values& expected, double tolerance) {
  std::ostringstream text;
  text.precision(17);
  if (actual.size() != expected.size()) {
    text << actual.size() << " elements, expected " << expected.size();
    return text.str();
  }
  const double* got = parts_of(actual);
  const double* wanted = parts_of(expected);
  const std::size_t count = 2 * expected.size();
  double largest = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double magnitude = std::fabs(wanted[i]);
    if (magnitude > largest && magnitude < HUGE_VAL) largest = magnitude;
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (got[i] == wanted[i] || std::fabs(got[i] - wanted[i]) <= tolerance * largest) continue;
    text << "element " << i / 2 << " is " << actual[i / 2] << ", expected " << expected[i / 2];
    break;
  }
  return text.str();
}

std::string discrepancy(ConstView actual, const Values& expected, double tolerance) {
  return discrepancy(values_of(actual), expected, tolerance);
}

std::string discrepancy(ConstView actual, const Values& expected) {
  return discrepancy(actual, expected, rounding(actual.dtype));
}

}  // namespace support
