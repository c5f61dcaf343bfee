// sparsa's C = A A beside a baseline's, on either back end.
#pragma once

#include "support/harness.hpp"

namespace bench {

/// The median of three calls after one to warm up; or one call, if that took over a second.
double warm_seconds(sparsa::Device device, const std::function<void()>& work);

struct ProductFigures {
  /// Both include allocating the result.
  double whole_seconds;
  double values_seconds;
  double result_bytes;
  double difference;
};

/// `expected` is the baseline's sorted result, or empty if it has none; then C x is compared with
/// A (A x).
ProductFigures measure_square(Context& context, const Problem& problem, const sparsa::Csr& a,
                              const Problem& expected);

}  // namespace bench
