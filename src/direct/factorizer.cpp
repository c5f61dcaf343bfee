#include "direct/factorizer.hpp"

#include <utility>

#include "core/message.hpp"
#include "core/poll.hpp"
#include "direct/dominance.hpp"
#include "direct/regularise.hpp"

namespace sparsa::detail {
namespace {

/// The largest entry of L. The loose limit delays few pivots, and refinement makes up for the
/// digits that it may lose; the strict one is for factors that then fail the probe.
constexpr double loose_limit = 1e4;
constexpr double strict_limit = 10;
/// A scaled definite matrix has no entry above a quarter of this.
constexpr double definite_growth = 16;
/// If delays multiply the work by more, a matching is likely to do better.
constexpr double tolerated_excess = 3;
/// A smaller pivot's reciprocal could overflow.
constexpr double least_pivot = 1e-290;

[[noreturn]] void refuse(FactorKind kind, const char* fault) {
  fail("the matrix has no ", name_of(kind), " factorisation, as it ", fault,
       "; do not state a kind");
}

Matrix host_copy(const Matrix& a) {
  return {pattern_on(a.pattern, Device()), a.dtype, a.values.on(Device())};
}

std::string singular_cause(const Matrix& a, const Survey& found, Soundness soundness) {
  if (found.empty_row >= 0) return join("row ", found.empty_row, " (from 0) is all zeros");
  if (const Index column = survey(transposed(a, false)).empty_row; column >= 0) {
    return join("column ", column, " (from 0) is all zeros");
  }
  return soundness == Soundness::singular ? "rounding its entries could make it exactly so"
                                          : "a pivot is zero";
}

}  // namespace

Symmetry symmetry_for(const Survey& found, FactorKind kind) {
  if (kind == FactorKind::lu) return Symmetry::general;
  if (kind == FactorKind::cholesky && found.hermitian && found.sign == 0) {
    refuse(kind, "is not definite");
  }
  if (found.hermitian) return Symmetry::hermitian;
  if (found.symmetric && kind != FactorKind::cholesky) return Symmetry::complex_symmetric;
  if (kind != FactorKind::automatic) refuse(kind, "is not Hermitian");
  return Symmetry::general;
}

void Factorizer::factor(const Matrix& a, const Survey& found) {
  const Symmetry symmetry = symmetry_for(found, settings_.kind);
  if (symmetry != std::exchange(symmetry_, symmetry) || augmented_) drop_factors();
  if (analysis_ && !analysis_->symmetric && symmetry != Symmetry::general) adopt(nullptr);
  inertia_.reset();
  augmented_.reset();
  singular_ = own_factors_ = false;

  Soundness soundness = factor_regular(a, found);
  if (soundness == Soundness::singular && is_chained_dominant(host_copy(a)) &&
      probe_->first_correction(*factors_) < 0.5) {
    soundness = Soundness::sound;
  }
  // Nothing is more stable than what was tried last.
  if (soundness != Soundness::sound && soundness != Soundness::unstable) {
    factor_singular(a, found, soundness);
  }
  if (settings_.kind == FactorKind::cholesky && kind() != FactorKind::cholesky) {
    refuse(settings_.kind, "is not definite");
  }
}

void Factorizer::adopt(AnalysisPtr analysis) {
  drop_factors();
  probe_.reset();
  scaled_.reset();
  analysis_ = std::move(analysis);
}

void Factorizer::drop_factors() {
  rebuilt_ = arrangement() + 1;
  factors_.reset();
}

Soundness Factorizer::factor_regular(const Matrix& a, const Survey& found) {
  bool newly_matched = false;
  if (!analysis_) {
    adopt(analyse_matrix(a, found, request()));
    newly_matched = analysis_->matched();
  }
  const auto try_pivots = [&] {
    if (newly_matched && analysis_->unmatched > 0) return Soundness::broken;
    const bool may_be_definite = symmetry_ == Symmetry::hermitian && found.sign != 0;
    const PivotRule rule{strict_ ? strict_limit : loose_limit,
                         may_be_definite ? definite_growth : 0, least_pivot, 1};
    const Soundness soundness = attempt(a, rule, newly_matched ? INFINITY : tolerated_excess);
    return soundness != Soundness::swollen && factors_->replaced() > 0 ? Soundness::broken
                                                                       : soundness;
  };
  Soundness soundness = try_pivots();
  const auto try_matched = [&](bool thorough) {
    adopt(analyse_matched(a, request(), thorough));
    newly_matched = true;
    soundness = try_pivots();
  };
  const bool outdated = soundness != Soundness::sound && analysis_->matched();
  if (!newly_matched &&
      (soundness == Soundness::swollen || soundness == Soundness::unstable || outdated)) {
    try_matched(false);
  }
  // Poor scales can make sound factors look singular.
  if (soundness != Soundness::sound && symmetry_ == Symmetry::general &&
      analysis_->unmatched == 0 && (analysis_->matched() || scaled_->spans_decades())) {
    try_matched(true);
  }
  if (soundness == Soundness::unstable && !std::exchange(strict_, true)) soundness = try_pivots();
  return soundness;
}

Soundness Factorizer::attempt(const Matrix& a, const PivotRule& rule, double excess) {
  announce({.name = "factorising"});
  if (!factors_) {
    factors_ = std::make_unique<Multifrontal>(analysis_->tree, device_, a.dtype, symmetry_,
                                              settings_.storage);
  }
  if (!scaled_) scaled_ = std::make_unique<ScaledMatrix>(*analysis_, a.dtype);
  if (!probe_) probe_.emplace(scaled_->matrix());
  scaled_->load(a, symmetry_ != Symmetry::general);
  if (!factors_->factor(scaled_->matrix(), rule, excess)) return Soundness::swollen;
  return probe_->judge(*factors_);
}

void Factorizer::factor_singular(const Matrix& a, const Survey& found, Soundness soundness) {
  singular_ = true;
  if (!scaled_) scaled_ = std::make_unique<ScaledMatrix>(*analysis_, a.dtype);
  scaled_->load(a, symmetry_ != Symmetry::general);
  if (!settings_.allow_singular) refuse_singular(singular_cause(a, found, soundness));

  // A pivot at rounding level often regularises the matrix as well as any other would.
  own_factors_ = soundness == Soundness::singular && !settings_.narrow &&
                 probe_->consistent_residual(*factors_) < 1e-11;
  if (own_factors_) return;
  // A null vector spreads over the rows, and each adds its rounding to the vector's pivot.
  const double rounding = 0x1p-50 * static_cast<double>(std::max<Index>(a.rows(), 128));
  // A little over the rounding of the entries.
  const double null_pivot = (found.sign < 0 ? -1 : 1) * (settings_.narrow ? 0x1p-22 : 0x1p-47);
  const bool definite = symmetry_ == Symmetry::hermitian && found.sign != 0;
  const PivotRule rule{strict_limit, definite ? definite_growth : 0,
                       settings_.narrow ? rounding : 0x1p-46, null_pivot};
  if (attempt(a, rule, 4 * tolerated_excess) != Soundness::swollen &&
      probe_->consistent_residual(*factors_) < std::max(1e-11, 500 * std::abs(null_pivot))) {
    return;
  }
  if (settings_.kind == FactorKind::cholesky || settings_.kind == FactorKind::ldlt) {
    refuse(settings_.kind, "is singular");
  }
  constexpr double damping = 0x1p-33;
  drop_factors();
  augmented_ =
      factor_nearly_singular(detail::augmented(host_copy(scaled_->matrix()), damping), false);
}

void Factorizer::refuse_singular(const std::string& cause) {
  // Without a symmetry, counting costs ten times what the factors did.
  constexpr double most_flops = 2e10;
  drop_factors();
  std::string count = join("at least ", std::max(analysis_->unmatched, 1));
  try {
    if (symmetry_ == Symmetry::hermitian || analysis_->tree->flops <= most_flops) {
      count = join(deficiency());
    }
  } catch (const MemoryError&) {  // NOLINT(bugprone-empty-catch): the bound will do
  }
  fail("the matrix is singular: ", cause, "; its rank deficiency is ", count);
}

std::unique_ptr<Factorizer> Factorizer::factor_nearly_singular(const Matrix& a,
                                                               bool in_same_order) const {
  const Matrix placed{pattern_on(a.pattern, device_), a.dtype, a.values.on(device_)};
  // A matching's scales could bury the small diagonal in rounding, so they are a last resort.
  const auto analysis = std::make_shared<FactorAnalysis>(FactorAnalysis{
      .pattern = placed.pattern,
      .tree = (in_same_order ? analysis_ : analyse_matched(placed, {.symmetric = true}))->tree});
  auto inner =
      std::make_unique<Factorizer>(device_, Settings{.storage = settings_.storage}, analysis);
  inner->strict_ = true;
  inner->factor_regular(placed, survey(placed));
  return inner;
}

// Pivots tell little of which eigenvalues are zero, since their rounding errors grow with the null
// vectors. But by Sylvester's law, those of a shifted matrix count the eigenvalues past the shift.
Inertia Factorizer::count_with_zeros() const {
  constexpr double shift = 0x1p-44;
  const Matrix a = host_copy(scaled_->matrix());
  Inertia signs;
  if (symmetry_ == Symmetry::hermitian) {
    signs.positive = factor_nearly_singular(shifted(a, -shift), true)->inertia().positive;
    signs.negative = factor_nearly_singular(shifted(a, shift), true)->inertia().negative;
  } else {
    // The eigenvalues of [0, A; A', 0] are A's singular values, with either sign.
    const Matrix both = shifted(detail::augmented(a, 0), -shift);
    signs.positive = factor_nearly_singular(both, false)->inertia().positive;
  }
  const Index rank = signs.positive + signs.negative;
  signs.zero = std::max<Index>({a.rows() - rank, analysis_->unmatched, 1});
  (signs.positive >= signs.negative ? signs.positive : signs.negative) -=
      rank + signs.zero - a.rows();
  return signs;
}

Inertia Factorizer::inertia() {
  if (!inertia_ && singular_) inertia_ = count_with_zeros();
  if (!inertia_) {
    const PivotSummary pivots = factors_->summarise(false);
    inertia_ = {pivots.positive, pivots.negative, 0};
  }
  return *inertia_;
}

void Factorizer::solve(ConstView b, View x, View work, Op op) {
  scaled_->scale_in(op == Op::none, b, work);
  if (augmented_) {
    solve_augmented(
        [&](View both) {
          const Block room(both.device, both.dtype, both.cols, both.rows);
          augmented_->solve(both, both, room.view.transposed(),
                            op == Op::transpose ? op : Op::none);
        },
        work, op);
  } else {
    factors_->solve(work, op);
  }
  scaled_->scale_out(op != Op::none, work, x);
}

void Factorizer::solve_half(ConstView b, View x, View work, Op op) {
  op == Op::none ? scaled_->scale_in(true, b, work) : copy_unchecked(b, work);
  factors_->solve_half(work, op);
  op == Op::none ? copy_unchecked(work, x) : scaled_->scale_out(false, work, x);
}

FactorKind Factorizer::kind() {
  if (symmetry_ == Symmetry::general || augmented_) return FactorKind::lu;
  if (symmetry_ != Symmetry::hermitian || settings_.kind == FactorKind::ldlt)
    return FactorKind::ldlt;
  const Inertia signs = inertia();
  return signs.positive == 0 || signs.negative == 0 ? FactorKind::cholesky : FactorKind::ldlt;
}

LogDeterminant Factorizer::slogdet() const {
  if (singular()) return {0, -std::numeric_limits<double>::infinity()};
  const PivotSummary pivots = factors_->summarise(true);
  const Scalar sign = analysis_->odd_rows ? -pivots.sign : pivots.sign;
  return {symmetry_ == Symmetry::hermitian ? std::copysign(1.0, sign.real()) : sign,
          pivots.logarithm - scaled_->logarithm()};
}

bool Factorizer::singular_to_rounding(bool single) {
  return regularised() || probe_->singular_to_rounding(*factors_, single);
}

}  // namespace sparsa::detail
