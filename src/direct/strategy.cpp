#include "direct/strategy.hpp"

#include <algorithm>

#include "core/message.hpp"
#include "device/capacity.hpp"
#include "direct/equilibrate.hpp"

namespace sparsa::detail {
namespace {

/// Eigen counts them in an int.
constexpr Index most_entries = kernels::largest_int;

/// Whether nearly every weak diagonal entry is beside a strong one, which will fill it in.
bool has_usable_diagonal(const Pattern& pattern, const std::vector<bool>& weak) {
  const kernels::PatternRef a = pattern.ref();
  Index weak_rows = 0;
  Index stranded = 0;
  for (int row = 0; row < pattern.rows; ++row) {
    if (!weak[row]) continue;
    ++weak_rows;
    const auto is_weak = [&](int column) { return weak[column]; };
    if (std::all_of(a.columns + a.begin(row), a.columns + a.end(row), is_weak)) ++stranded;
  }
  return 2 * weak_rows <= pattern.rows && 20 * stranded <= pattern.rows;
}

}  // namespace

Strategies::Strategies(const Matrix& a, const Survey& found, FactorKind kind, Orderings& orderings)
    : orderings_(orderings), dtype_(a.dtype), weak_(weak_diagonals(a)) {
  if (kind == FactorKind::cholesky || kind == FactorKind::ldlt) {
    list_ = {FactorStrategy::ldlt};
    return;
  }
  const bool usable = has_usable_diagonal(*a.pattern, weak_);
  if (kind == FactorKind::automatic && found.hermitian && usable)
    list_.push_back(FactorStrategy::ldlt);
  if (usable && orderings.symmetry() >= 0.5) list_.push_back(FactorStrategy::lu_on_diagonal);
  list_.push_back(FactorStrategy::lu_by_columns);
}

OrderingPtr Strategies::find_ordering(FactorStrategy strategy) const {
  return strategy == FactorStrategy::lu_by_columns ? orderings_.by_columns()
                                                   : orderings_.symmetric(weak_);
}

FactorEstimate Strategies::estimate(FactorStrategy strategy, FactorBudget budget) const {
  const Pattern& pattern = *orderings_.pattern();
  const Index triangles = strategy == FactorStrategy::ldlt ? 1 : 2;
  const Index entry_bytes = size_of(dtype_) + 4;
  const double flops_each = static_cast<double>(triangles * (is_complex(dtype_) ? 4 : 1));
  // Copies of the matrix, and work space, of which LU's panels take the most.
  const Index beside = 4 * pattern.nnz * entry_bytes +
                       pattern.rows * (strategy == FactorStrategy::ldlt ? 8 : 48) * entry_bytes;
  const Index room = std::min(budget.bytes, total_memory(Device()));
  const Index entry_limit = std::min(most_entries, (room - beside) / entry_bytes);

  const auto priced = [&](Index lower, double flops) {
    FactorEstimate cost;
    cost.entries = triangles * (lower - pattern.rows) + pattern.rows;
    cost.bytes = std::min(cost.entries, Index{1} << 58) * entry_bytes + beside;
    cost.flops = flops * flops_each;
    cost.fits = cost.bytes <= room && cost.entries <= most_entries && cost.flops <= budget.flops;
    return cost;
  };
  FactorEstimate least = priced(std::max(pattern.rows, (pattern.nnz + pattern.rows) / 2), 0);
  if (!least.fits) return least;
  if (strategy != FactorStrategy::lu_by_columns) {
    const auto lower_limit = static_cast<double>(entry_limit + (triangles - 1) * pattern.rows) /
                             static_cast<double>(triangles);
    if (const auto sample = orderings_.sample_beyond(lower_limit + 1, budget.flops / flops_each)) {
      FactorEstimate sampled = priced(sample->entries, sample->flops);
      if (!sampled.fits) return sampled;
    }
  }
  const OrderingPtr ordering = find_ordering(strategy);
  return priced(ordering->entries, ordering->flops);
}

OrderingPtr Strategies::ordering(FactorStrategy strategy) const {
  const FactorEstimate cost = estimate(strategy, {});
  if (cost.fits) return find_ordering(strategy);
  fail<MemoryError>("the factors of this matrix are too large: they would have some ", cost.entries,
                    " entries or more and take ", cost.bytes, " bytes, and the host has room for ",
                    most_entries, " entries and ", total_memory(Device()),
                    " bytes; use an iterative method");
}

}  // namespace sparsa::detail
