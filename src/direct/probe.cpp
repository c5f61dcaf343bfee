#include "direct/probe.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/message.hpp"
#include "dense/views.hpp"
#include "device/launch.hpp"
#include "direct/kernels/direct.hpp"
#include "direct/sensitivity.hpp"

namespace sparsa::detail {
namespace {

struct Measures {
  double squares;
  double terms;
  double doubt;
  double largest;
  double residual;

  /// With y = A^-H x, this is y' A x over |y|' |A| |x|.
  double margin() const { return squares / terms; }
};

Block solved(Factors& factors, const Block& b, Op op) {
  Block x = packed_copy(b);
  factors.solve(x, op);
  return x;
}

Block probe(const Matrix& a, bool consistent) {
  Block b(a.device(), a.dtype, a.rows());
  with_double(a.dtype, [&]<class W>(W) {
    sweep(a.device(), a.pattern->row_extent(),
          kernels::FillProbe<W>{a.ref<W>(), b.as<W>(), consistent});
  });
  return b;
}

Measures measure(const Matrix& a, const Block& b, const Block& x, const Block& y) {
  return with_double(a.dtype, [&]<class W>(W) {
    using Kernel = kernels::MeasureProbe<W>;
    const auto totals = reduce(a.device(), a.pattern->row_extent(),
                               Kernel{a.ref<W>(), b.as<W>(), x.as<W>(), y.as<W>()});
    return Measures{totals.value[Kernel::squares], totals.value[Kernel::terms],
                    totals.value[Kernel::doubt], totals.value[Kernel::largest],
                    totals.value[Kernel::residual]};
  });
}

}  // namespace

Survey survey(const Matrix& a) {
  return with_double(a.dtype, [&]<class W>(W) {
    using Kernel = kernels::SurveyRows<W>;
    const auto totals = reduce(a.device(), a.pattern->row_extent(), Kernel{a.ref<W>()});
    const auto has = [&](int which) { return totals.value[which] > 0; };
    if (has(Kernel::not_finite)) {
      const auto [row, column] = place_of(*a.pattern, totals.flagged(Kernel::not_finite));
      fail("the entry at row ", row, ", column ", column, " (from 0) is not finite");
    }
    const bool mixed = has(Kernel::zero) || (has(Kernel::positive) && has(Kernel::negative));
    const int sign = has(Kernel::negative) ? -1 : 1;
    return Survey{!has(Kernel::asymmetric), mixed ? 0 : sign, totals.flagged(Kernel::empty),
                  totals.value[Kernel::largest_entry]};
  });
}

Soundness probe_factors(const Matrix& a, Factors& factors, double noise) {
  const Block b = probe(a, false);
  const Block x = solved(factors, b, Op::none);
  const Measures found = measure(a, b, x, solved(factors, x, Op::adjoint));
  if (!std::isfinite(found.squares + found.terms) || found.largest == 0) return Soundness::broken;

  const double margin = found.margin();
  const double backward_error = found.residual / found.largest;
  if (backward_error > noise + std::clamp(1e-3 * margin, 1e-13, 1e-8)) return Soundness::unstable;
  constexpr double rounding = 8 * std::numeric_limits<double>::epsilon();
  if (margin < noise + rounding / 16) return Soundness::singular;
  if (found.doubt < found.squares / 4) return Soundness::sound;
  // The residual is large enough to explain x. Unless the factors are unstable, b is inconsistent:
  // a structurally zero pivot was filled by rounding.
  return backward_error > noise + rounding ? Soundness::unstable : Soundness::singular;
}

bool singular_to_rounding(const Matrix& a, Factors& factors, bool single) {
  const Block b = probe(a, false);
  const Block x = solved(factors, b, Op::none);
  const Block y = solved(factors, x, Op::adjoint);
  if (measure(a, b, x, y).margin() >= (single ? 0x1p-24 : 0x1p-53)) return false;
  return !single || rounding_explains(a, y, x);
}

double first_correction(const Matrix& a, Factors& factors) {
  const Block b = probe(a, false);
  const Block x = solved(factors, b, Op::none);
  const Block r(a.device(), a.dtype, a.rows());
  with_double(a.dtype, [&]<class W>(W) {
    reduce(a.device(), {a.rows()},
           kernels::FindResidual<W>{a.ref<W>(), b.as<W>(), x.as<W>(), r.as<W>()});
  });
  const Block z = solved(factors, r, Op::none);
  return measure(a, b, z, z).largest / measure(a, b, x, x).largest;
}

double consistent_residual(const Matrix& a, Factors& factors) {
  const Block b = probe(a, true);
  const Block x = solved(factors, b, Op::none);
  const Measures found = measure(a, b, x, x);
  return std::isfinite(found.squares) ? found.residual : std::numeric_limits<double>::infinity();
}

}  // namespace sparsa::detail
