// The one rule that says whether an answer has converged. Solves, batches, factorisations and least
// squares each measure their answers in their own way, on the host or the device, and ask it.
#pragma once

#include "device/kernels/scalar.hpp"

namespace sparsa::kernels {

/// A field has at least this share of the unknowns. Fewer may be small as x changes sign there.
inline constexpr double least_field = 0.125;
/// Where only residuals count, the one with rows of unit norm may be this many times the tolerance.
inline constexpr double residual_leeway = 1000;
/// Under the default tolerance, a guess's residual must fall by at least this factor, so that time
/// stepping does not freeze at the previous solution.
inline constexpr double cut_of_guess = 1e-3;

/// What is asked of an answer.
struct Standard {
  /// The relative residual to reach.
  double rtol;
  /// The estimated error to reach. It is a tenth of what the manual promises, as it is an estimate.
  double error;
  /// Of x's type.
  double epsilon;
  /// Whether the caller chose the tolerance. Then a residual above it is never a success.
  bool stated;

  /// `rtol` is negative if none is stated, and `atol` is relative to b.
  SPARSA_INLINE static Standard of(double rtol, double atol, bool single) {
    const double usual = single ? 1e-5 : 1e-8;
    const double tolerance = larger(rtol < 0 ? usual : rtol, atol);
    const double epsilon = single ? 0x1p-23 : 0x1p-52;
    return {tolerance, larger((single ? 20 : 100) * tolerance, 2 * epsilon), epsilon,
            rtol >= 0 || atol > usual};
  }

  SPARSA_INLINE bool single() const { return epsilon > 0x1p-30; }
  /// The backward error that a stable factorisation leaves.
  SPARSA_INLINE double rounding() const { return 8 * epsilon; }
  /// The backward error of a guess that needs no improving. It is tighter in single precision,
  /// where a time step may change x by little more than its rounding.
  SPARSA_INLINE double exact() const { return single() ? epsilon : rounding(); }
};

/// What is known of an answer. All figures are relative.
struct Evidence {
  /// |b - A x| / |b|
  double residual = 0;
  /// The componentwise backward error, max |b - A x|_i / (|A| |x| + |b|)_i.
  double backward = 0;
  /// The error that a correction shows, for each field on its own scale.
  double shown = 0;
  /// The condition number of the part of A that such a correction may be blind to.
  double hidden_condition = 1;
  /// Whether the equations have been solved, so that the residual is only that of rounding x.
  bool settled = false;
  /// Whether x may have grown along a null vector of A, and its rounding with it.
  bool singular = false;
  /// Whether nothing is left that could improve it.
  bool exhausted = false;

  /// Whether its residual is small enough, or as small as it can be.
  SPARSA_INLINE bool fits(const Standard& asked) const {
    return residual <= asked.rtol || (settled && !singular);
  }
  /// The estimate, which is NaN if either figure is.
  SPARSA_INLINE double error() const {
    const double hidden = backward * hidden_condition;
    return shown + hidden >= 0 ? larger(shown, hidden) : NAN;
  }
};

enum class Verdict : std::uint8_t {
  /// Not known to be right.
  unfinished,
  /// Right, and within the tolerance.
  tolerance,
  /// Right, though rounding keeps its residual above the default tolerance.
  precision_limit,
  /// The same for a stated tolerance, which is a failure.
  out_of_reach
};

SPARSA_INLINE bool is_success(Verdict verdict) {
  return verdict == Verdict::tolerance || verdict == Verdict::precision_limit;
}

SPARSA_INLINE Verdict judge(const Evidence& found, const Standard& asked) {
  // No factorisation in this precision does better than a backward error at its rounding.
  const bool stable = found.exhausted && found.backward <= asked.rounding();
  // A tight tolerance never refuses an error that the default one would take.
  const double allowed = found.exhausted
                             ? larger(asked.error, Standard::of(-1, 0, asked.single()).error)
                             : asked.error;
  // From 1 on, the tolerance asks for no digit of x.
  if (!(found.error() <= allowed || allowed >= 1 || stable)) return Verdict::unfinished;
  if (found.residual <= asked.rtol) return Verdict::tolerance;

  // An x that has grown along a null vector is backward stable too, but has a large residual.
  const double little = (found.singular ? 10 : 1000) * Standard::of(-1, 0, asked.single()).rtol;
  if (!(found.fits(asked) || (stable && found.residual <= little))) {
    return Verdict::unfinished;
  }
  return asked.stated ? Verdict::out_of_reach : Verdict::precision_limit;
}

}  // namespace sparsa::kernels
