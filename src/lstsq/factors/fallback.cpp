#include "lstsq/factors/fallback.hpp"

#include "device/capacity.hpp"
#include "device/dispatch.hpp"
#include "lstsq/entries.hpp"

namespace sparsa::detail {
namespace {

/// Entries over so many times an ordinary one are eliminated with the heavy rows.
constexpr double heavy_ratio = 30;
/// Factors of the whole that take less are preferred to those of the heavy rows.
constexpr double quick_seconds = 0.3;

/// The lower quartile of the rows' largest entries, or of the columns' if that is less. Zero if no
/// entry is far above it.
double typical_entry(const Matrix& matrix) {
  const kernels::CsrRef<double> a = matrix.ref<double>();
  std::vector<double> rows(matrix.rows());
  std::vector<double> columns(matrix.cols());
  double largest = 0;
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index p = a.begin(i); p < a.end(i); ++p) {
      rows[i] = std::max(rows[i], std::abs(a.values[p]));
      columns[a.columns[p]] = std::max(columns[a.columns[p]], std::abs(a.values[p]));
    }
    largest = std::max(largest, rows[i]);
  }
  if (largest == 0) return 0;
  const auto quartile = [](std::vector<double>& sizes) {
    std::erase(sizes, 0.0);
    const auto place = sizes.begin() + std::ssize(sizes) / 4;
    std::ranges::nth_element(sizes, place);
    return *place;
  };
  const double typical = std::min(quartile(rows), quartile(columns));
  return largest > 4 * heavy_ratio * typical ? typical : 0;
}

/// Of x as the caller would get it.
Extended largest_residual(const Matrix& matrix, ExtendedVector b, const std::vector<double>& x,
                          bool single) {
  const kernels::CsrRef<double> a = matrix.ref<double>();
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index p = a.begin(i); p < a.end(i); ++p) {
      const double element = x[a.columns[p]];
      b[i] -= Extended{a.values[p]} * (single ? static_cast<float>(element) : element);
    }
  }
  return largest_of(b);
}

}  // namespace

Fallback::Fallback(LstsqProblem& problem, bool weighted, EvenSolver solve_even)
    : problem_(problem), weighted_(weighted), solve_even_(std::move(solve_even)) {}

bool Fallback::load(double seconds) {
  if (entries_ || unloadable_) return !unloadable_;
  FusedOperator& a = problem_.a;
  const Index parts = is_complex(a.dtype()) ? 2 : 1;
  const double cost =
      a.matrix() != nullptr
          ? static_cast<double>(parts * parts * a.matrix()->nnz()) * Elimination::entry_seconds
          : static_cast<double>(std::min(a.rows(), a.cols())) * problem_.iteration_seconds();
  if (cost > seconds) return false;

  most_entries_ = total_memory(Device()) / 4 / Elimination::entry_bytes;
  entries_ = real_entries(a, problem_.adjoint, problem_.damp, most_entries_);
  unloadable_ = !entries_;
  if (unloadable_) return false;
  if (weighted_) {
    for (const double weight : fetch(problem_.weights().each, a.device(), a.cols())) {
      units_.insert(units_.end(), parts, weight > 0 ? weight : 1);
    }
  } else if (solve_even_) {
    heavy_.floor = heavy_ratio * typical_entry(*entries_);
  }
  heavy_.abandoned = heavy_.floor == 0;
  return true;
}

bool Fallback::advance(Stage& stage, double seconds) {
  if (stage.ready || stage.abandoned) return stage.ready;
  const double epsilon = epsilon_of(problem_.a.dtype());
  if (!stage.factored) {
    if (static_cast<double>(entries_->nnz()) * Elimination::entry_seconds > seconds) return false;
    if (!stage.elimination) {
      stage.elimination.emplace(*entries_, units_, epsilon, stage.floor);
    }
    if (!stage.elimination->advance(seconds, most_entries_)) return false;
    stage.factored = &stage == &heavy_
                         ? make_reduction(stage.elimination->take(), stage.floor / heavy_ratio,
                                          epsilon, solve_even_)
                         : make_pseudoinverse(stage.elimination->take(), epsilon);
    stage.elimination.reset();
  }
  return stage.ready = stage.factored->prepare(seconds);
}

bool Fallback::prepare(double seconds) {
  if (ready()) return true;
  seconds_ = seconds;
  try {
    return load(seconds) && (advance(whole_, std::min(seconds, quick_seconds)) ||
                             advance(heavy_, seconds) || advance(whole_, seconds));
  } catch (const MemoryError&) {     // NOLINT(bugprone-empty-catch): as below
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
  }
  // The iteration's answer may still do.
  whole_ = {};
  heavy_ = {};
  entries_.reset();
  unloadable_ = true;
  return false;
}

FactoredAnswer Fallback::solve_with(Stage& stage, const ExtendedVector& b,
                                    ExtendedVector x0) const {
  for (std::size_t j = 0; j < units_.size(); ++j) x0[j] /= units_[j];
  FactoredAnswer answer = stage.factored->solve(b, x0);
  for (std::size_t j = 0; j < units_.size(); ++j) answer.x[j] *= units_[j];
  return answer;
}

FactoredAnswer Fallback::tamed(FactoredAnswer answer, const ExtendedVector& b,
                               const ExtendedVector& x0) {
  const Dtype dtype = problem_.a.dtype();
  const double cutoff =
      epsilon_of(dtype) * static_cast<double>(std::max(problem_.a.rows(), problem_.a.cols()));
  truncated_.floor = cutoff * (weighted_ ? 1 : problem_.norms().all);
  if (!advance(truncated_, 2 * seconds_)) return answer;
  FactoredAnswer other = solve_with(truncated_, b, x0);
  const auto size_of = [](const FactoredAnswer& each) {
    return largest_of({each.x.begin(), each.x.end()});
  };
  // With a clear rank, the residual of an accurate x may be large too.
  const Extended enough =
      answer.blurred ? largest_residual(*entries_, b, answer.x, is_single(dtype)) : 0;
  if (!(10 * size_of(other) < size_of(answer)) ||
      largest_residual(*entries_, b, other.x, is_single(dtype)) >
          1.5 * enough + 10 * cutoff * largest_of(b)) {
    return answer;
  }
  other.sensitivity = std::max(other.sensitivity, 1.0);
  return other;
}

FactoredAnswer Fallback::solve(ConstView b, std::optional<ConstView> x0) {
  const std::vector<double> elements = real_elements(b, entries_->rows());
  const ExtendedVector given(elements.begin(), elements.end());
  ExtendedVector start(entries_->cols());
  if (x0) std::ranges::copy(real_elements(*x0, entries_->cols()), start.begin());

  FactoredAnswer answer = solve_with(whole() ? whole_ : heavy_, given, start);
  if (whole()) return answer.sensitivity > 0.1 ? tamed(std::move(answer), given, start) : answer;
  if (!std::isfinite(answer.error)) heavy_ = {.abandoned = true};
  return answer;
}

}  // namespace sparsa::detail
