// Dense test data. It is held as complex<double> whatever type the library is given, so that one
// test body serves all four.
#pragma once

#include <string>
#include <vector>

#include "support/support.hpp"

namespace support {

/// A vector, or a matrix row by row.
using Values = std::vector<sparsa::Scalar>;

/// Seeded values with parts in (-1, 1). They are real unless `dtype` is complex.
Values random_values(sparsa::Index size, sparsa::Dtype dtype, unsigned seed);

/// A real `dtype` takes the real parts.
sparsa::Vector make_vector(const Values& values, sparsa::Dtype dtype = sparsa::Dtype::float64,
                           sparsa::Device device = {});
sparsa::Dense make_dense(sparsa::Index rows, sparsa::Index cols, const Values& values,
                         sparsa::Dtype dtype = sparsa::Dtype::float64, sparsa::Device device = {},
                         sparsa::Layout layout = sparsa::Layout::row_major);

/// The elements of a view on any device.
Values values_of(sparsa::ConstView view);

/// `value`, or its real part for a real `dtype`.
sparsa::Scalar coefficient(sparsa::Scalar value, sparsa::Dtype dtype);

bool is_single(sparsa::Dtype dtype);

/// Room for the rounding of a short computation in this type.
double rounding(sparsa::Dtype dtype);

bool same_bits(sparsa::ConstView a, sparsa::ConstView b);

/// Empty if each element is within `tolerance` times the largest expected magnitude; otherwise
/// the first that is not. NaN is close to nothing.
std::string discrepancy(const Values& actual, const Values& expected, double tolerance);
std::string discrepancy(sparsa::ConstView actual, const Values& expected, double tolerance);
/// With the tolerance `rounding(actual.dtype)`.
std::string discrepancy(sparsa::ConstView actual, const Values& expected);

}  // namespace support

/// CHECK_CLOSE(x, {1, 2, 3}) or CHECK_CLOSE(x, expected, tolerance), for x on any device.
#define CHECK_CLOSE(...)                                              \
  do {                                                                \
    const std::string difference = support::discrepancy(__VA_ARGS__); \
    CHECK_MESSAGE(difference.empty(), difference);                    \
  } while (false)
