// Sums whose rounding errors are kept, for residuals that are far smaller than their terms.
#pragma once

#include "device/kernels/scalar.hpp"

namespace sparsa::kernels {

/// A floor on |x_i| in error tests. Smaller elements, or in double precision their products, may be
/// subnormal, and so inexact and slow.
SPARSA_INLINE constexpr double least_judged(bool single) { return single ? 0x1p-126 : 0x1p-960; }

/// A sum of products, as if in twice the precision (Ogita, Rump and Oishi, 2005).
struct CompensatedSum {
  double sum;
  double errors = 0;
  double error_sizes = 0;

  SPARSA_INLINE void add(double a, double b) {
#if defined(SPARSA_GPU) || defined(__FP_FAST_FMA)
    // As an fma, so that no compiler fuses it into the sums below.
    const double product = ::fma(a, b, 0.0);
#else
    const double product = a * b;
#endif
    const double next = sum + product;
    const double taken = next - sum;
    const double of_product = ::fma(a, b, -product);
    const double of_sum = (sum - (next - taken)) + (product - taken);
    errors += of_product + of_sum;
    error_sizes += ::fabs(of_product) + ::fabs(of_sum);
    sum = next;
  }
  /// For a product so small that its own rounding does not matter.
  SPARSA_INLINE void add_small(double product) {
    errors += product;
    error_sizes += ::fabs(product);
  }
  /// The sum, with a magnitude of at least its own rounding error.
  SPARSA_INLINE double value() const {
    const double doubt = 0x1p-52 * error_sizes;
    return ::fabs(sum + errors) < doubt ? doubt : sum + errors;
  }
};

/// One element of b - A x, in such sums.
template <class W>
struct CompensatedResidual {
  CompensatedSum re;
  CompensatedSum im;

  SPARSA_INLINE explicit CompensatedResidual(W b) : re{real_part(b)}, im{imag_part(b)} {}

  SPARSA_INLINE void subtract(W entry, W element) {
    re.add(-real_part(entry), real_part(element));
    if constexpr (complex_type<W>) {
      re.add(entry.im, element.im);
      im.add(-entry.re, element.im);
      im.add(-entry.im, element.re);
    }
  }
  SPARSA_INLINE void subtract_small(W product) {
    re.add_small(-real_part(product));
    im.add_small(-imag_part(product));
  }
  SPARSA_INLINE W value() const { return convert<W>(Complex<double>{re.value(), im.value()}); }
};

/// What rounding takes from a + b, given their rounded sum (Knuth's two-sum).
template <class W>
SPARSA_INLINE W lost_in_sum(W a, W b, W sum) {
  const W taken = sum - a;
  return (a - (sum - taken)) + (b - taken);
}

/// The nearest number in single precision.
template <class W>
SPARSA_INLINE W rounded_to_single(W exact) {
  // GCC 12 drops a pair of conversions to float and back when it vectorises them.
  const volatile auto re = static_cast<float>(real_part(exact));
  const volatile auto im = static_cast<float>(imag_part(exact));
  return convert<W>(Complex<float>{re, im});
}

}  // namespace sparsa::kernels
