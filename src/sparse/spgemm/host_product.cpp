#include "sparse/spgemm/host_product.hpp"

#include <atomic>
#include <numeric>
#include <utility>

#include "device/dispatch.hpp"
#include "device/primitives.hpp"
#include "sparse/spgemm/product_size.hpp"
#include "sparse/spgemm/row_accumulator.hpp"
#include "sparse/spgemm/row_runs.hpp"
#include "sparse/spgemm/sort_columns.hpp"

namespace sparsa::detail {
namespace {

using kernels::CsrRef;
using kernels::PatternRef;

/// What is known of a row of C before its products are made.
struct Reach {
  int low = kernels::largest_int;
  int high = -1;
  Index products = 0;
  Index longest = 0;

  [[gnu::always_inline]] Reach(PatternRef a, PatternRef b, Index row) {
    for (Index p = a.begin(row), last = a.end(row); p < last; ++p) {
      const Index begin = b.begin(a.columns[p]);
      const Index end = b.end(a.columns[p]);
      if (begin == end) continue;
      low = std::min(low, b.columns[begin]);
      high = std::max(high, b.columns[end - 1]);
      products += end - begin;
      longest = std::max(longest, end - begin);
    }
  }
  Index span() const { return std::max<Index>(Index{high} - low + 1, 0); }
};

template <class Slots>
Index count_columns(PatternRef a, PatternRef b, Index row, Slots slots) {
  Index length = 0;
  for (Index p = a.begin(row), last = a.end(row); p < last; ++p) {
    for (Index q = b.begin(a.columns[p]), end = b.end(a.columns[p]); q < end; ++q) {
      const int column = b.columns[q];
      length += slots.take(slots.find(column), column) ? 1 : 0;
    }
  }
  return length;
}

/// How a row's columns follow from those of the row before. On a grid, or in a block, most do.
enum class Likeness : std::uint8_t { none, same, moved_by_one };

Likeness likeness(PatternRef a, Index row) {
  const int length = a.length(row);
  if (row == 0 || length == 0 || length != a.length(row - 1)) return Likeness::none;
  const int* columns = a.columns + a.begin(row);
  const int shift = columns[0] - columns[-length];
  if (shift != 0 && shift != 1) return Likeness::none;
  for (int k = 1; k < length; ++k) {
    if (columns[k] - columns[k - length] != shift) return Likeness::none;
  }
  return shift == 0 ? Likeness::same : Likeness::moved_by_one;
}

/// The same for a row of C, from A's row and those of B alone.
Likeness product_likeness(PatternRef a, const Likeness* of_b, Index row) {
  const Likeness of_a = likeness(a, row);
  if (of_a != Likeness::moved_by_one) return of_a;
  const Likeness common = of_b[a.columns[a.begin(row)]];
  for (Index p = a.begin(row) + 1, last = a.end(row); p < last; ++p) {
    if (of_b[a.columns[p]] != common) return Likeness::none;
  }
  return common;
}

Buffer row_likenesses(const Pattern& b) {
  Buffer all = Buffer::of<Likeness>(Device(), b.rows);
  cpu::map(b.rows,
           [rows = b.ref(), of = all.as<Likeness>()](Index row) { of[row] = likeness(rows, row); });
  return all;
}

/// Starts to load the rows of B that a later row of A needs, for where they lie far apart.
template <class T = void>
[[gnu::always_inline]] inline void prefetch(const Pattern& a, PatternRef b, Index row,
                                            const T* b_values = nullptr) {
  if (row + 2 >= a.rows) return;
  const PatternRef left = a.ref();
  constexpr Index most = 32;
  for (Index p = left.begin(row + 2), last = std::min(left.end(row + 2), p + most); p < last; ++p) {
    __builtin_prefetch(b.offsets + left.columns[p]);
  }
  for (Index p = left.begin(row + 1), last = std::min(left.end(row + 1), p + most); p < last; ++p) {
    const Index begin = b.begin(left.columns[p]);
    const Index end = b.end(left.columns[p]);
    __builtin_prefetch(b.columns + begin);
    __builtin_prefetch(b.columns + end);
    if constexpr (!std::is_void_v<T>) {
      __builtin_prefetch(b_values + begin);
      __builtin_prefetch(b_values + end);
    }
  }
}

/// Rows that span more columns than this are taken to read B out of order.
constexpr Index scattered_span = Index{1} << 16;

Index row_length(const Pattern& a, PatternRef b, SlotTables& tables, Index row) {
  const Reach reach(a.ref(), b, row);
  if (reach.span() > scattered_span) prefetch(a, b, row);
  // One row of B may be all there is, or leave no gap for the others to fill.
  if (reach.longest == std::min(reach.products, reach.span())) return reach.longest;
  return tables.with_slots(row, reach.span(), reach.products,
                           [&](auto slots) { return count_columns(a.ref(), b, row, slots); });
}

struct CountedRows {
  Buffer offsets;
  Buffer likenesses;
};

/// It gives up as soon as the entries, of `entry_bytes` each, cannot fit.
CountedRows count_rows(const Pattern& a, const Pattern& b, Index entry_bytes) {
  CountedRows counted{Buffer::of<Index>(Device(), a.rows + 1),
                      Buffer::of<Likeness>(Device(), a.rows)};
  auto* lengths = counted.offsets.as<Index>();
  auto* of_c = counted.likenesses.as<Likeness>();
  const Buffer of_b = row_likenesses(b);
  const Index room = product_room(Device(), entry_bytes);
  std::atomic<Index> total = 0;
  RowRuns(a, b).visit<SlotTables>([&](SlotTables& tables, Index, Index begin, Index end) {
    const Index before = total;
    Index entries = 0;
    for (Index row = begin; row < end && before + entries <= room; ++row) {
      of_c[row] = product_likeness(a.ref(), of_b.as<Likeness>(), row);
      const bool known = row > begin && of_c[row] != Likeness::none;
      lengths[row] = known ? lengths[row - 1] : row_length(a, b.ref(), tables, row);
      entries += lengths[row];
    }
    total += entries;
  });
  check_product_fits(Device(), total, entry_bytes);
  scan(counted.offsets, a.rows);
  return counted;
}

/// Stands for the scalar type where only the pattern is wanted.
struct NoValues {};

/// One thread's work on rows of C whose lengths are known.
template <class T>
class RowMaker {
 public:
  struct Operands {
    const Pattern* left;
    CsrRef<T> a;
    CsrRef<T> b;
    const Index* offsets;
    int* columns;
    T* values;
  };

  /// Its columns and its values. The row before is already made, unless `like` is none.
  void make(const Operands& of, Index row, Likeness like) {
    const auto length = static_cast<int>(of.offsets[row + 1] - of.offsets[row]);
    if (length == 0) return;
    int* columns = of.columns + of.offsets[row];
    if (like != Likeness::none) {
      const int shift = like == Likeness::same ? 0 : 1;
      std::transform(columns - length, columns, columns,
                     [=](int column) { return column + shift; });
    } else {
      const Reach reach(of.a, of.b, row);
      if (reach.span() > length) return search(of, row, reach, length);
      std::iota(columns, columns + length, reach.low);
    }
    if constexpr (has_values) compute(of, row);
  }

  /// Its values alone.
  void compute(const Operands& of, Index row) {
    const auto length = static_cast<int>(of.offsets[row + 1] - of.offsets[row]);
    if (length == 0) return;
    const int* columns = of.columns + of.offsets[row];
    const Index span = Index{columns[length - 1]} - columns[0] + 1;
    if (span > scattered_span) prefetch(*of.left, of.b, row, of.b.values);
    tables_.with_slots(row, span, length, [&]<class Slots>(Slots slots) {
      T* sums = grown(sums_, Index{slots.mask} + 1);
      if constexpr (std::is_same_v<Slots, HashedSlots>) {
        for (int k = 0; k < length; ++k) slots.take(slots.find(columns[k]), columns[k]);
      }
      add_products(of.a, of.b, row, slots, sums);
      collect(slots, sums, columns, length, of.values + of.offsets[row]);
    });
  }

 private:
  static constexpr bool has_values = !std::is_same_v<T, NoValues>;

  void search(const Operands& of, Index row, const Reach& reach, int length) {
    if (reach.span() > scattered_span) {
      has_values ? prefetch(*of.left, of.b, row, of.b.values) : prefetch(*of.left, of.b, row);
    }
    int* columns = of.columns + of.offsets[row];
    int* found = grown(found_, Index{length} + sort_padding);
    tables_.with_slots(row, reach.span(), length, [&](auto slots) {
      T* sums = has_values ? grown(sums_, Index{slots.mask} + 1) : nullptr;
      list_products(of.a, of.b, row, slots, found, sums);
      sort_columns(found, length, reach.low, reach.high, columns);
      if constexpr (has_values) collect(slots, sums, columns, length, of.values + of.offsets[row]);
    });
  }

  /// Lists a row's columns as they come, and adds up its products.
  template <class Slots>
  static void list_products(CsrRef<T> a, CsrRef<T> b, Index row, Slots slots, int* found, T* sums) {
    for (Index p = a.begin(row), last = a.end(row); p < last; ++p) {
      [[maybe_unused]] T factor{};
      if constexpr (has_values) factor = a.values[p];
      for (Index q = b.begin(a.columns[p]), end = b.end(a.columns[p]); q < end; ++q) {
        const int column = b.columns[q];
        const unsigned slot = slots.find(column);
        *found = column;
        found += slots.take(slot, column) ? 1 : 0;
        if constexpr (has_values) sums[slot] += factor * b.values[q];
      }
    }
  }

  template <class Slots>
  static void add_products(CsrRef<T> a, CsrRef<T> b, Index row, Slots slots, T* sums) {
    for (Index p = a.begin(row), last = a.end(row); p < last; ++p) {
      const T factor = a.values[p];
      const int* columns = b.columns + b.begin(a.columns[p]);
      const T* values = b.values + b.begin(a.columns[p]);
      const int width = b.length(a.columns[p]);
      if (width >= 16 && slots.are_neighbours(columns, width)) {
        T* run = sums + slots.find(columns[0]);
        for (int k = 0; k < width; ++k) run[k] += factor * values[k];
      } else {
        for (int k = 0; k < width; ++k) sums[slots.find(columns[k])] += factor * values[k];
      }
    }
  }

  template <class Slots>
  static void collect(Slots slots, T* sums, const int* columns, int length, T* values) {
    for (int k = 0; k < length; ++k) values[k] = std::exchange(sums[slots.find(columns[k])], T{});
  }

  SlotTables tables_;
  /// By slot; all zero between rows.
  std::vector<T> sums_;
  std::vector<int> found_;
};

template <class T>
Matrix make_product(const Matrix& a, const Matrix& b) {
  constexpr Index value_bytes = std::is_same_v<T, NoValues> ? 0 : sizeof(T);
  const CountedRows counted = count_rows(*a.pattern, *b.pattern, sizeof(int) + value_bytes);
  const Index* offsets = counted.offsets.as<Index>();
  const Index nnz = offsets[a.rows()];
  const Buffer columns = allocate_entries(Device(), nnz, sizeof(int));
  const Buffer values = allocate_entries(Device(), nnz, value_bytes);
  const RowRuns runs(*a.pattern, *b.pattern);
  runs.visit<RowMaker<T>>([&](auto& maker, Index, Index begin, Index end) {
    const typename RowMaker<T>::Operands operands{
        a.pattern.get(), a.ref<T>(), b.ref<T>(), offsets, columns.as<int>(), values.as<T>()};
    const Likeness* like = counted.likenesses.as<Likeness>();
    for (Index row = begin; row < end; ++row) {
      maker.make(operands, row, row > begin ? like[row] : Likeness::none);
    }
  });
  return {make_pattern(a.rows(), b.cols(), nnz, counted.offsets, columns), a.dtype, values};
}

/// A matrix without values that does not own its pattern.
Matrix borrowed(const Pattern& pattern) { return {PatternPtr(PatternPtr(), &pattern), {}, {}}; }

}  // namespace

PatternPtr host_product_pattern(const Pattern& a, const Pattern& b) {
  return make_product<NoValues>(borrowed(a), borrowed(b)).pattern;
}

void host_product_values(const Matrix& a, const Matrix& b, const Matrix& c) {
  const RowRuns runs(*a.pattern, *b.pattern);
  with_scalar(c.dtype, [&]<class T>(T) {
    runs.visit<RowMaker<T>>([&](auto& maker, Index, Index begin, Index end) {
      const typename RowMaker<T>::Operands operands{a.pattern.get(),
                                                    a.ref<T>(),
                                                    b.ref<T>(),
                                                    c.pattern->offsets.as<Index>(),
                                                    c.pattern->columns.as<int>(),
                                                    c.values.as<T>()};
      for (Index row = begin; row < end; ++row) maker.compute(operands, row);
    });
  });
}

Matrix host_product(const Matrix& a, const Matrix& b) {
  return with_scalar(a.dtype, [&]<class T>(T) { return make_product<T>(a, b); });
}

}  // namespace sparsa::detail
