// One run of LSMR or LSQR under the stopping rules of their authors, as SciPy has them. The Python
// binding uses it.
#pragma once

#include <sparsa/lstsq.hpp>

namespace sparsa::detail {

/// It stops once |r| <= btol |b| + atol |A| |x|, or |A^H r| <= atol |A| |r|, or the condition
/// number reaches `conlim`, unless that is 0. All are the method's estimates.
struct ClassicRules {
  double atol;
  double btol;
  double conlim;
};

struct ClassicOutcome {
  /// 0 if there was nothing to do; 1 to 3 for those rules; 4 to 6 for them at the precision's
  /// limit; 7 for maxiter.
  int stop = 0;
  Index iterations = 0;
  /// Recomputed: |b - A x|; that with damp |x - x0|; the latter's gradient; and |x|.
  double undamped = 0;
  double residual = 0;
  double normal = 0;
  double norm_x = 0;
  /// Estimated.
  double norm_a = 0;
  double condition = 0;
};

/// For one column, with the options method, damp, device and maxiter. Damping draws x to x0.
/// `variances`, of x's shape, gets LSQR's estimate of the diagonal of the inverse of A^H A.
SPARSA_API ClassicOutcome lstsq_classic(const MatrixOrOperator& a, ConstView b, View x,
                                        const LstsqOptions& options, const ClassicRules& rules,
                                        std::optional<ConstView> x0, std::optional<View> variances);

}  // namespace sparsa::detail
