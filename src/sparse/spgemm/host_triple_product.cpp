#include "sparse/spgemm/host_triple_product.hpp"

#include <atomic>
#include <span>
#include <utility>

#include "device/dispatch.hpp"
#include "sparse/spgemm/row_accumulator.hpp"
#include "sparse/spgemm/row_runs.hpp"
#include "sparse/spgemm/sort_columns.hpp"

namespace sparsa::detail {
namespace {

/// A sparse row times a matrix.
template <class T>
class RowTimesMatrix {
 public:
  /// Returns the result's columns, in the order in which they came. Each must then be taken.
  std::span<int> multiply(std::span<const int> rows, const T* factors, const Matrix& matrix) {
    const auto [span, most] = bounds_of(rows, *matrix.pattern);
    int* const found = grown(found_, most + sort_padding);
    // A few far columns must not cost each thread a slot for every column between.
    hashed_ = {};
    if (span > std::max(always_direct, 8 * most)) {
      hashed_ = HashedSlots::cleared(keys_, 2 * most);
      grown(slots_, std::ssize(keys_));
      return {found, add(rows, factors, matrix, found, [table = hashed_](int column) {
                const unsigned slot = table.find(column);
                table.take(slot, column);
                return slot;
              })};
    }
    if (std::ssize(slots_) < span) slots_.resize(std::bit_ceil<std::size_t>(span));
    mask_ = static_cast<unsigned>(slots_.size() - 1);
    return {found, add(rows, factors, matrix, found,
                       [mask = mask_](int column) { return column & mask; })};
  }

  T take(int column) {
    return std::exchange(slots_[hashed_.columns ? hashed_.find(column) : column & mask_], {}).sum;
  }

 private:
  static constexpr Index always_direct = Index{1} << 19;
  struct Slot {
    T sum{};
    Index free = 1;
  };

  /// Bounds on how far apart the result's columns are, and on how many it has.
  static std::pair<Index, Index> bounds_of(std::span<const int> rows, const Pattern& pattern) {
    if (const Index all = std::max<Index>(pattern.cols, 1); all <= always_direct / 8)
      return {all, all};
    const kernels::PatternRef b = pattern.ref();
    int low = kernels::largest_int;
    int high = 0;
    Index products = 0;
    for (const int row : rows) {
      if (b.length(row) == 0) continue;
      low = std::min(low, b.columns[b.begin(row)]);
      high = std::max(high, b.columns[b.end(row) - 1]);
      products += b.length(row);
    }
    const Index span = std::max(high - low, 0) + 1;
    return {span, std::min(span, products)};
  }

  /// Lists the columns from `next` on, and returns their end.
  template <class SlotOf>
  int* add(std::span<const int> rows, const T* factors, const Matrix& matrix, int* next,
           SlotOf slot_of) {
    const kernels::CsrRef<T> b = matrix.ref<T>();
    Slot* const slots = slots_.data();
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const T factor = factors[k];
      for (Index q = b.begin(rows[k]), end = b.end(rows[k]); q < end; ++q) {
        const int column = b.columns[q];
        Slot& slot = slots[slot_of(column)];
        *next = column;
        next += std::exchange(slot.free, 0);
        slot.sum += factor * b.values[q];
      }
    }
    return next;
  }

  /// A power of two of them. A column's low bits give its own, unless the row is `hashed_`.
  std::vector<Slot> slots_;
  unsigned mask_ = 0;
  HashedSlots hashed_{};
  std::vector<int> keys_;
  std::vector<int> found_;
};

/// One thread's work space.
template <class T>
struct TripleRows {
  /// Leaves the row of C in `outer`, and returns its columns and how many R A has.
  std::pair<std::span<int>, Index> multiply(const Matrix& r, const Matrix& a, const Matrix& p,
                                            Index row) {
    const kernels::CsrRef<T> left = r.ref<T>();
    const std::span<const int> middle =
        inner.multiply({left.columns + left.begin(row), left.columns + left.end(row)},
                       left.values + left.begin(row), a);
    T* values = grown(factors, std::ssize(middle));
    for (std::size_t k = 0; k < middle.size(); ++k) values[k] = inner.take(middle[k]);
    return {outer.multiply(middle, values, p), std::ssize(middle)};
  }

  RowTimesMatrix<T> inner;
  RowTimesMatrix<T> outer;
  std::vector<T> factors;
};

template <class T>
TripleProduct make_triple_product(const Matrix& r, const Matrix& a, const Matrix& p, Index most) {
  struct Run {
    Index first = 0;
    std::vector<int> columns;
    std::vector<T> values;
  };
  const RowRuns runs(*r.pattern, *a.pattern);
  std::vector<Run> made(runs.count());
  const Buffer offsets = Buffer::of<Index>(Device(), r.rows() + 1);
  std::atomic<Index> inner_entries = 0;
  std::atomic<Index> entries = 0;
  runs.visit<TripleRows<T>>([&](TripleRows<T>& space, Index which, Index begin, Index end) {
    Run run{begin, {}, {}};
    const Index inner_room = most - inner_entries;
    const Index room = most - entries;
    Index own = 0;
    for (Index row = begin; row < end && own <= inner_room && std::ssize(run.columns) <= room;
         ++row) {
      const auto [columns, inner] = space.multiply(r, a, p, row);
      own += inner;
      const auto length = static_cast<int>(columns.size());
      offsets.as<Index>()[row] = length;
      if (length == 0) continue;
      const std::size_t at = run.columns.size();
      run.columns.resize(at + length);
      const auto [low, high] = std::ranges::minmax(columns);
      sort_columns(columns.data(), length, low, high, run.columns.data() + at);
      for (const int column : std::span(run.columns).subspan(at)) {
        run.values.push_back(space.outer.take(column));
      }
    }
    inner_entries += own;
    entries += std::ssize(run.columns);
    made[which] = std::move(run);
  });
  const Index larger = std::max(inner_entries.load(), entries.load());
  if (larger > most) return {{}, larger};

  const RowCounts counts = scan_rows(offsets, r.rows());
  const Buffer columns = Buffer::of<int>(Device(), counts.entries);
  const Matrix c =
      allocate_values(make_pattern(r.rows(), p.cols(), counts, offsets, columns), a.dtype);
  parallel_for(runs.count(), [&](Index which) {
    const Run run = std::move(made[which]);
    const Index at = offsets.as<Index>()[run.first];
    std::ranges::copy(run.columns, columns.as<int>() + at);
    std::ranges::copy(run.values, c.values.as<T>() + at);
  });
  return {c, larger};
}

template <class T>
void fill_triple_product(const Matrix& r, const Matrix& a, const Matrix& p, const Matrix& c) {
  const kernels::PatternRef places = c.pattern->ref();
  RowRuns(*r.pattern, *a.pattern)
      .visit<TripleRows<T>>([&](TripleRows<T>& space, Index, Index begin, Index end) {
        for (Index row = begin; row < end; ++row) {
          space.multiply(r, a, p, row);
          for (Index q = places.begin(row); q < places.end(row); ++q) {
            c.values.as<T>()[q] = space.outer.take(places.columns[q]);
          }
        }
      });
}

}  // namespace

TripleProduct host_triple_product(const Matrix& r, const Matrix& a, const Matrix& p,
                                  Index most_entries) {
  return with_wide(a.dtype,
                   [&]<class T>(T) { return make_triple_product<T>(r, a, p, most_entries); });
}

void host_triple_product_values(const Matrix& r, const Matrix& a, const Matrix& p,
                                const Matrix& c) {
  with_wide(a.dtype, [&]<class T>(T) { fill_triple_product<T>(r, a, p, c); });
}

}  // namespace sparsa::detail
