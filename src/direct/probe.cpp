#include "direct/probe.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/message.hpp"
#include "dense/views.hpp"
#include "device/launch.hpp"
#include "direct/kernels/direct.hpp"
#include "direct/sensitivity.hpp"

namespace sparsa::detail {

Survey survey(const Matrix& a) {
  return with_double(a.dtype, [&]<class W>(W) {
    using Kernel = kernels::SurveyRows<W>;
    auto totals = reduce(a.device(), a.pattern->row_extent(), Kernel{a.ref<W>(), false});
    const auto has = [&](int which) { return totals.value[which] > 0; };
    if (has(Kernel::unseen) && !(has(Kernel::not_hermitian) && has(Kernel::not_symmetric))) {
      totals = reduce(a.device(), a.pattern->row_extent(), Kernel{a.ref<W>(), true});
    }
    if (has(Kernel::not_finite)) {
      const auto [row, column] = place_of(*a.pattern, totals.flagged(Kernel::not_finite));
      fail("the entry at row ", row, ", column ", column, " (from 0) is not finite");
    }
    const bool mixed = has(Kernel::positive) && has(Kernel::negative);
    const int sign = has(Kernel::negative) ? -1 : 1;
    return Survey{.hermitian = !has(Kernel::not_hermitian),
                  .symmetric = !has(Kernel::not_symmetric),
                  .sign = mixed ? 0 : sign,
                  .dominant_diagonal = !has(Kernel::small_diagonal),
                  .empty_row = totals.flagged(Kernel::empty),
                  .unmirrored = static_cast<Index>(totals.value[Kernel::unmirrored] +
                                                   totals.value[Kernel::unseen])};
  });
}

struct FactorProbe::Measures {
  double squares;
  double terms;
  double doubt;
  double largest;
  double residual;

  /// With y = A^-H x, this is y' A x over |y|' |A| |x|.
  double margin() const { return squares / terms; }
};

FactorProbe::FactorProbe(const Matrix& a)
    : a_(a),
      b_(a.device(), a.dtype, a.rows()),
      x_(a.device(), a.dtype, a.rows()),
      y_(a.device(), a.dtype, a.rows()) {}

void FactorProbe::solve_probe(Factors& factors, bool consistent) const {
  with_double(a_.dtype, [&]<class W>(W) {
    sweep(a_.device(), a_.pattern->row_extent(),
          kernels::FillProbe<W>{a_.ref<W>(), b_.as<W>(), consistent});
  });
  copy_unchecked(b_, x_);
  factors.solve(x_, Op::none);
}

FactorProbe::Measures FactorProbe::solve_both_ways(Factors& factors) const {
  solve_probe(factors, false);
  copy_unchecked(x_, y_);
  factors.solve(y_, Op::adjoint);
  return measure(x_, y_);
}

FactorProbe::Measures FactorProbe::measure(const Block& x, const Block& y) const {
  return with_double(a_.dtype, [&]<class W>(W) {
    using Kernel = kernels::MeasureProbe<W>;
    const auto totals = reduce(a_.device(), a_.pattern->row_extent(),
                               Kernel{a_.ref<W>(), b_.as<W>(), x.as<W>(), y.as<W>()});
    return Measures{totals.value[Kernel::squares], totals.value[Kernel::terms],
                    totals.value[Kernel::doubt], totals.value[Kernel::largest],
                    totals.value[Kernel::residual]};
  });
}

Soundness FactorProbe::judge(Factors& factors) const {
  const Measures found = solve_both_ways(factors);
  if (!std::isfinite(found.squares + found.terms) || found.largest == 0) return Soundness::broken;

  const double margin = found.margin();
  const double backward_error = found.residual / found.largest;
  if (backward_error > std::clamp(1e-3 * margin, 1e-13, 1e-8)) return Soundness::unstable;
  constexpr double rounding = 8 * std::numeric_limits<double>::epsilon();
  if (margin < rounding / 16) return Soundness::singular;
  if (found.doubt < found.squares / 4) return Soundness::sound;
  // The residual is large enough to explain x. Unless the factors are unstable, b is inconsistent:
  // a structurally zero pivot was filled by rounding.
  return backward_error > rounding ? Soundness::unstable : Soundness::singular;
}

bool FactorProbe::singular_to_rounding(Factors& factors, bool single) const {
  const double margin = solve_both_ways(factors).margin();
  if (single) return margin < 0x1p-24 && rounding_explains(a_, y_, x_);
  return margin < 0x1p-53 || has_partial_null_vector(factors);
}

// A null vector may lie where the matrix has a block of zeros, as an enclosed flow's pressure does,
// or the multipliers of redundant constraints. The margin is then a ratio of rounding errors.
bool FactorProbe::has_partial_null_vector(Factors& factors) const {
  copy_unchecked(y_, x_);
  factors.solve(x_, Op::none);
  const double largest = measure(x_, x_).largest;
  if (!std::isfinite(largest) || largest == 0) return false;
  return std::ranges::any_of(std::array{0x1p-20, 0x1p-27, 0x1p-34}, [&](double share) {
    return with_double(a_.dtype, [&]<class W>(W) {
      const kernels::CountUncancelledRows<W> count{a_.ref<W>(), x_.as<W>(), share * largest,
                                                   0x1p-46 * largest};
      return reduce(a_.device(), a_.pattern->row_extent(), count).value[0] == 0;
    });
  });
}

double FactorProbe::first_correction(Factors& factors) const {
  solve_probe(factors, false);
  with_double(a_.dtype, [&]<class W>(W) {
    reduce(a_.device(), {a_.rows()},
           kernels::FindResidual<W>{a_.ref<W>(), b_.as<W>(), x_.as<W>(), y_.as<W>()});
  });
  factors.solve(y_, Op::none);
  return measure(y_, y_).largest / measure(x_, x_).largest;
}

double FactorProbe::consistent_residual(Factors& factors) const {
  solve_probe(factors, true);
  const Measures found = measure(x_, x_);
  return std::isfinite(found.squares) ? found.residual : std::numeric_limits<double>::infinity();
}

}  // namespace sparsa::detail
