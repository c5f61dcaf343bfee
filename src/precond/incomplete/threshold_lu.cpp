#include "precond/incomplete/threshold_lu.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

#include "analysis/analysis.hpp"
#include "comm/halo.hpp"
#include "core/message.hpp"
#include "core/poll.hpp"
#include "device/dispatch.hpp"
#include "direct/analysis.hpp"
#include "direct/numeric/factors.hpp"
#include "precond/incomplete/fill.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {
namespace {

/// A pivot under the first share of its row gets the second.
constexpr double vanished_pivot = 1e-14;
constexpr double replaced_pivot = 1e-4;

/// Eliminates the matched and scaled matrix a row at a time, and swaps columns for pivots.
template <class W>
class ThresholdElimination {
 public:
  ThresholdElimination(const Matrix& a, const FactorAnalysis& matched, std::vector<int> order,
                       const ThresholdSettings& settings)
      : a_(a.ref<W>()),
        settings_(settings),
        column_scales_(matched.column_scales.as<double>()),
        column_at_(std::move(order)),
        step_of_(a.rows()),
        work_(a.rows()),
        present_(a.rows()),
        tolerance_(settings.drop_tolerance) {
    for (int step = 0; const int column : column_at_) {
      step_of_[column] = step++;
      row_at_.push_back(matched.row_of ? matched.row_of.as<int>()[column] : column);
      row_scales_.push_back(matched.row_scales.as<double>()[column]);
    }
  }

  ThresholdLu run(Dtype dtype) {
    ThresholdLu result;
    // A refresh lists the entries by ints.
    const auto most = static_cast<double>(kernels::largest_int - std::ssize(row_at_));
    double allowed = 0;
    for (int i = 0; i < std::ssize(row_at_); ++i) {
      allowed = std::min(allowed + settings_.fill_factor * a_.length(row_at_[i]), most);
      const Index room = static_cast<Index>(allowed) - std::ssize(values_) - 1;
      result.replaced += take_row(i, static_cast<std::size_t>(std::max<Index>(room, 0))) ? 0 : 1;
    }
    restore_units();
    result.factors = {pattern_from_rows(offsets_, columns_, Device()), dtype,
                      upload(values_, Device())};
    result.row_steps.resize(row_at_.size());
    for (int step = 0; const int row : row_at_) result.row_steps[row] = step++;
    result.column_steps = std::move(step_of_);
    return result;
  }

 private:
  struct Entry {
    int column;
    W value;
    /// Of what is lost if it is dropped.
    double size;
  };

  /// With at most `room` entries beside the pivot. False if that had to be replaced.
  bool take_row(int i, std::size_t room) {
    const double norm = eliminate(i, nullptr);
    double cutoff = 0;
    if (const std::size_t count = lower_.size() + upper_.size(); count > room + 1) {
      sizes_.clear();
      for (const auto* part : {&lower_, &upper_}) {
        for (const Entry& entry : *part) sizes_.push_back(entry.size);
      }
      const auto cut = sizes_.begin() + static_cast<Index>(room);
      std::nth_element(sizes_.begin(), cut, sizes_.end(), std::greater<>());
      cutoff = *cut;
      // Without the updates of the dropped multipliers, the factors are those of their own pattern,
      // and a refresh finds them again.
      if (std::erase_if(lower_, [&](const Entry& entry) { return entry.size <= cutoff; }) > 0) {
        const std::vector<Entry> kept = lower_;
        eliminate(i, &kept);
      }
    }
    // While there is no room, the rows that follow need not compute what they would drop.
    tolerance_ = std::max(settings_.drop_tolerance,
                          cutoff > 0 ? std::min(cutoff / norm, 1.0) / 8 : tolerance_ / 2);

    Entry pivot = choose_pivot(i);
    const bool sound = pivot.size > vanished_pivot * norm;
    if (!sound) pivot.value = kernels::convert<W>(replaced_pivot * norm);
    if (const std::size_t left = room - std::min(room, lower_.size()); upper_.size() > left) {
      std::ranges::nth_element(upper_, upper_.begin() + static_cast<Index>(left), std::greater<>(),
                               &Entry::size);
      upper_.resize(left);
    }
    store(pivot);
    return sound;
  }

  /// Leaves row i's multipliers in `lower_`, and in `upper_` its large entries and that on the
  /// diagonal. With `only`, it takes just those multipliers. Returns the size of A's row.
  double eliminate(int i, const std::vector<Entry>* only) {
    lower_.clear();
    upper_.clear();
    const auto at = [&](int column) -> W& {
      if (std::exchange(present_[column], 1) == 0) {
        step_of_[column] < i ? waiting_.push(step_of_[column]) : upper_.push_back({column, {}, 0});
      }
      return work_[column];
    };
    const auto take = [&](int column) {
      present_[column] = 0;
      return std::exchange(work_[column], W{});
    };
    at(column_at_[i]);
    double norm = 0;
    for (Index p = a_.begin(row_at_[i]); p < a_.end(row_at_[i]); ++p) {
      const W value = column_scales_[a_.columns[p]] * (row_scales_[i] * a_.values[p]);
      norm = std::max(norm, kernels::largest_part(at(a_.columns[p]) = value));
    }
    if (norm == 0) norm = 1;

    for (; !waiting_.empty(); poll_at(++work_done_)) {
      const int k = waiting_.top();
      waiting_.pop();
      const W multiplier = take(column_at_[k]) * inverses_[k];
      const double size = kernels::largest_part(multiplier) * largest_[k];
      const bool kept = only != nullptr ? std::ranges::binary_search(*only, k, {}, &Entry::column)
                                        : size > tolerance_ * norm;
      if (!kept || !kernels::is_finite(size)) continue;
      lower_.push_back({k, multiplier, size});
      for (Index q = diagonals_[k] + 1; q < offsets_[k + 1]; ++q) {
        at(columns_[q]) -= multiplier * values_[q];
      }
    }

    double largest = 0;
    for (Entry& entry : upper_) {
      entry.value = take(entry.column);
      entry.size = kernels::is_finite(entry.value) ? kernels::largest_part(entry.value) : 0;
      largest = std::max(largest, entry.size);
    }
    const double least = std::min(tolerance_, 0.5) * std::min(norm, largest);
    std::erase_if(upper_, [&](const Entry& entry) {
      return entry.size <= least && entry.column != column_at_[i];
    });
    poll_at(++work_done_);
    return norm;
  }

  /// Takes it out of `upper_`, whose first entry is on the diagonal.
  Entry choose_pivot(int i) {
    Entry& largest = *std::ranges::max_element(upper_, {}, &Entry::size);
    Entry& diagonal = upper_.front();
    if (diagonal.size < settings_.pivot_threshold * largest.size || diagonal.size == 0) {
      std::swap(column_at_[i], column_at_[step_of_[largest.column]]);
      std::swap(step_of_[diagonal.column], step_of_[largest.column]);
      std::swap(diagonal, largest);
    }
    const Entry pivot = diagonal;
    std::erase_if(upper_, [&](const Entry& entry) {
      return entry.column == pivot.column || entry.size == 0;
    });
    return pivot;
  }

  void store(const Entry& pivot) {
    const auto append = [&](const Entry& entry) {
      columns_.push_back(entry.column);
      values_.push_back(entry.value);
    };
    std::ranges::for_each(lower_, append);
    diagonals_.push_back(std::ssize(values_));
    append(pivot);
    std::ranges::for_each(upper_, append);
    offsets_.push_back(std::ssize(values_));
    inverses_.push_back(kernels::reciprocal(pivot.value));
    largest_.push_back(kernels::largest_part(pivot.value));
    for (const Entry& entry : upper_) largest_.back() = std::max(largest_.back(), entry.size);
  }

  /// Also numbers U's columns by their steps, now that those are known, and sorts them.
  void restore_units() {
    for (int i = 0; i < std::ssize(row_at_); ++i) {
      poll_at(i);
      for (Index p = offsets_[i]; p < diagonals_[i]; ++p) {
        values_[p] = row_scales_[columns_[p]] / row_scales_[i] * values_[p];
      }
      upper_.clear();
      for (Index p = diagonals_[i]; p < offsets_[i + 1]; ++p) {
        const W value = 1 / row_scales_[i] * (1 / column_scales_[columns_[p]] * values_[p]);
        upper_.push_back({step_of_[columns_[p]], value, 0});
      }
      std::ranges::sort(upper_, {}, &Entry::column);
      for (Index p = diagonals_[i]; const Entry& entry : upper_) {
        columns_[p] = entry.column;
        values_[p++] = entry.value;
      }
    }
  }

  kernels::CsrRef<W> a_;
  ThresholdSettings settings_;
  const double* column_scales_;
  /// By step.
  std::vector<int> row_at_;
  std::vector<double> row_scales_;
  std::vector<int> column_at_;
  std::vector<int> step_of_;

  /// The rows so far. L's columns are steps, and U's are those of A.
  std::vector<Index> offsets_{0};
  std::vector<Index> diagonals_;
  std::vector<int> columns_;
  std::vector<W> values_;
  /// Of each row of U: the pivot's inverse, and the largest entry.
  std::vector<W> inverses_;
  std::vector<double> largest_;

  /// The present row, by A's columns; and the steps of its entries that are yet to be eliminated.
  std::vector<W> work_;
  std::vector<char> present_;
  std::priority_queue<int, std::vector<int>, std::greater<>> waiting_;
  std::vector<Entry> lower_;
  std::vector<Entry> upper_;
  std::vector<double> sizes_;
  double tolerance_;
  Index work_done_ = 0;
};

/// L with its ones, or U.
template <class W>
Csr triangle_of(const Matrix& factors, bool lower, const Matrix& like) {
  const kernels::CsrRef<W> f = factors.ref<W>();
  std::vector<Index> offsets{0};
  std::vector<int> columns;
  std::vector<W> values;
  for (int i = 0; i < factors.rows(); ++i) {
    poll_at(i);
    const Index diagonal = f.find(i, i);
    const Index begin = lower ? f.begin(i) : diagonal;
    const Index end = lower ? diagonal + 1 : f.end(i);
    columns.insert(columns.end(), f.columns + begin, f.columns + end);
    values.insert(values.end(), f.values + begin, f.values + end);
    if (lower) values.back() = kernels::convert<W>(1.0);
    offsets.push_back(std::ssize(values));
  }
  const Matrix part =
      allocate_values(pattern_from_rows(offsets, columns, like.device()), like.dtype);
  copy_unchecked({values.data(), factors.dtype, Device(), part.nnz()}, part.value_view());
  return make_csr(part);
}

}  // namespace

ThresholdLu factor_by_threshold(const Matrix& given, const ThresholdSettings& settings) {
  const Dtype dtype = widened(given.dtype);
  const Matrix a{pattern_on(given.pattern, Device()), dtype,
                 packed_copy(given.value_view(), Device(), dtype).buffer};
  if (a.rows() == 0) return {a, {}, {}};
  std::vector<int> order(settings.reorder ? 0 : a.rows());
  std::iota(order.begin(), order.end(), 0);
  const AnalysisPtr matched = analyse_matched(a, {.permutation = order});
  if (settings.reorder) order = matched->tree->order;
  ThresholdLu result = with_double(dtype, [&]<class W>(W) {
    return ThresholdElimination<W>(a, *matched, std::move(order), settings).run(dtype);
  });
  result.unmatched = matched->unmatched;
  return result;
}

LuFactors incomplete_lu(const Csr& given, const ThresholdSettings& settings) {
  const Matrix& a = matrix_of(given);
  // It names an entry that is not finite.
  Analysis(a.device(), a.dtype, a.rows()).run(a);
  const ThresholdLu lu = factor_by_threshold(a, settings);
  if (lu.unmatched > 0) {
    fail("the matrix is singular: its structural rank is ", a.rows() - lu.unmatched, ", not ",
         a.rows());
  }
  return with_double(lu.factors.dtype, [&]<class W>(W) {
    return LuFactors{triangle_of<W>(lu.factors, true, a),
                     triangle_of<W>(lu.factors, false, a),
                     {lu.row_steps.begin(), lu.row_steps.end()},
                     {lu.column_steps.begin(), lu.column_steps.end()}};
  });
}

}  // namespace sparsa::detail
