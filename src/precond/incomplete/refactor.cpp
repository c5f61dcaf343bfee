#include "precond/incomplete/refactor.hpp"

#include <bit>

#include "comm/halo.hpp"
#include "core/poll.hpp"
#include "device/dispatch.hpp"
#include "precond/incomplete/kernels/refactor.hpp"

namespace sparsa::detail {
namespace {

/// The factors' entries, by the level of their step. A step waits for those in its row of L and in
/// its column of U.
Levels levels_of_entries(const PatternPtr& factors) {
  const PatternPtr on_host = pattern_on(factors, Device());
  const kernels::PatternRef f = on_host->ref();
  std::vector<int> level_of(factors->rows);
  std::vector<Index> terms(factors->rows);
  for (int k = 0; k < factors->rows; ++k) {
    poll_at(k);
    for (Index p = f.begin(k); p < f.end(k); ++p) {
      const auto [early, late] = std::minmax(k, f.columns[p]);
      if (early == late) continue;
      level_of[late] = std::max(level_of[late], level_of[early] + 1);
      ++terms[late];
    }
  }
  std::vector<kernels::Level> levels(std::ranges::max(level_of) + 2);
  const auto visit = [&](const auto& work) {
    for (int k = 0; k < factors->rows; ++k) {
      poll_at(k);
      for (Index p = f.begin(k); p < f.end(k); ++p) work(p, std::min(k, f.columns[p]));
    }
  };
  visit([&](Index /*p*/, int step) { ++levels[level_of[step] + 1].start; });
  std::vector<int> next(levels.size());
  for (std::size_t level = 1; level < levels.size(); ++level) {
    next[level] = levels[level].start += levels[level - 1].start;
  }
  std::vector<int> order(factors->nnz);
  visit([&](Index p, int step) { order[next[level_of[step]]++] = static_cast<int>(p); });
  for (int k = 0; k < factors->rows && !factors->device.is_cpu(); ++k) {
    // About eight terms for each lane.
    const auto lanes = static_cast<unsigned>(std::min<Index>(terms[k] / 16, 31));
    int& bits = levels[level_of[k]].lane_bits;
    bits = std::max(bits, static_cast<int>(std::bit_width(lanes)));
  }
  return {std::move(levels), upload(order, factors->device)};
}

Buffer inverse_permutation(const Buffer& steps, Index count) {
  std::vector<int> inverse(count);
  for (int i = 0; const int step : fetch(steps.as<int>(), steps.device(), count))
    inverse[step] = i++;
  return upload(inverse, steps.device());
}

}  // namespace

Refactoring::Refactoring(Matrix factors, const Buffer& row_steps, const Buffer& column_steps,
                         bool by_entries)
    : factors_(std::move(factors)),
      old_rows_(inverse_permutation(row_steps, factors_.rows())),
      old_columns_(inverse_permutation(column_steps, factors_.rows())),
      inverses_(factors_.device(), factors_.dtype, factors_.rows()) {
  if (!by_entries) return;
  levels_ = levels_of_entries(factors_.pattern);
  rows_ = expand_rows(*factors_.pattern);
  failed_ = Buffer::of<unsigned>(factors_.device(), 1);
}

template <class T>
bool Refactoring::run_by_rows(const Matrix& given) const {
  const kernels::CsrRef<T> a = given.ref<T>();
  const kernels::PatternRef f = factors_.pattern->ref();
  T* values = factors_.values.as<T>();
  T* inverses = inverses_.as<T>();
  std::vector<Index> diagonals(given.rows());
  std::vector<int> step_of(given.rows());
  for (int step = 0; step < given.rows(); ++step) step_of[old_columns_.as<int>()[step]] = step;
  // What lands beside the row's pattern is never read.
  std::vector<T> row(given.rows());
  for (int i = 0; i < given.rows(); ++i) {
    if (i % 64 == 0) poll();
    for (Index p = f.begin(i); p < f.end(i); ++p) row[f.columns[p]] = T{};
    const int old = old_rows_.as<int>()[i];
    for (Index p = a.begin(old); p < a.end(old); ++p) row[step_of[a.columns[p]]] = a.values[p];
    const T given_pivot = row[i];
    Index p = f.begin(i);
    for (; f.columns[p] < i; ++p) {
      const int k = f.columns[p];
      const T multiplier = row[k] = row[k] * inverses[k];
      for (Index q = diagonals[k] + 1; q < f.end(k); ++q)
        row[f.columns[q]] -= multiplier * values[q];
    }
    diagonals[i] = p;
    if (kernels::has_vanished(row[i], given_pivot)) return false;
    inverses[i] = kernels::reciprocal(row[i]);
    for (p = f.begin(i); p < f.end(i); ++p) {
      values[p] = row[f.columns[p]];
      if (!kernels::is_finite(values[p])) return false;
    }
  }
  return true;
}

bool Refactoring::run(const Matrix& a) const {
  if (!levels_) return with_scalar(a.dtype, [&]<class T>(T) { return run_by_rows<T>(a); });
  const Pattern& f = *factors_.pattern;
  const TransposedPattern& by_columns = transposed(f);
  failed_.fill(0);
  with_scalar(a.dtype, [&]<class T>(T) {
    levels_->run(1, kernels::RefactorEntries<T>{.a = a.ref<T>(),
                                                .old_rows = old_rows_.as<int>(),
                                                .old_columns = old_columns_.as<int>(),
                                                .f = f.ref(),
                                                .by_columns = by_columns.pattern->ref(),
                                                .places = by_columns.order.as<Index>(),
                                                .order = levels_->order(),
                                                .rows = rows_.as<int>(),
                                                .factors = factors_.values.as<T>(),
                                                .inverses = inverses_.as<T>(),
                                                .failed = failed_.as<unsigned>()});
    map(f.device, f.nnz,
        kernels::DivideMultipliers<T>{rows_.as<int>(), f.columns.as<int>(), inverses_.as<T>(),
                                      factors_.values.as<T>()});
  });
  return fetch(failed_.as<unsigned>(), f.device) == 0;
}

}  // namespace sparsa::detail
