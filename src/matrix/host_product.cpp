#include "matrix/host_product.hpp"

#include <array>
#include <atomic>
#include <numeric>
#include <utility>

#include "device/dispatch.hpp"
#include "device/primitives.hpp"
#include "matrix/product_size.hpp"
#include "matrix/row_accumulator.hpp"

namespace sparsa::detail {
namespace {

using kernels::CsrRef;
using kernels::PatternRef;

/// Calls work(space, begin, end) for runs of C's rows, with the calling thread's own `Space`.
template <class Space, class Work>
void for_row_runs(const Pattern& a, const Pattern& b, const Work& work) {
  struct alignas(128) Apart {
    Space space;
  };
  // Long runs keep the threads off each other's pages; several for each even out the work.
  const double products = static_cast<double>(a.nnz) * (1 + b.mean_row());
  const auto wanted = static_cast<Index>(std::min(1 + products / 8192, 32.0 * thread_count()));
  const Index runs = std::min(a.rows, wanted);
  std::vector<Apart> spaces(thread_count());
  parallel_for(runs, [&](Index run) {
    work(spaces[thread_number()].space, a.rows * run / runs, a.rows * (run + 1) / runs);
  });
}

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

/// C's offsets. It gives up as soon as the entries, of `entry_bytes` each, cannot fit.
Buffer count_rows(const Pattern& a, const Pattern& b, Index entry_bytes) {
  Buffer offsets = Buffer::of<Index>(Device(), a.rows + 1);
  auto* lengths = offsets.as<Index>();
  const Index room = product_room(Device(), entry_bytes);
  std::atomic<Index> total = 0;
  for_row_runs<SlotTables>(a, b, [&](SlotTables& tables, Index begin, Index end) {
    const PatternRef left = a.ref();
    const PatternRef right = b.ref();
    const Index before = total;
    Index entries = 0;
    for (Index row = begin; row < end && before + entries <= room; ++row) {
      const Reach reach(left, right, row);
      // One row of B may be all there is, or leave no gap for the others to fill.
      const bool known = reach.longest == std::min(reach.products, reach.span());
      const auto count = [&](auto slots) { return count_columns(left, right, row, slots); };
      lengths[row] =
          known ? reach.longest : tables.with_slots(row, reach.span(), reach.products, count);
      entries += lengths[row];
    }
    total += entries;
  });
  check_product_fits(Device(), total, entry_bytes);
  scan(offsets, a.rows);
  return offsets;
}

constexpr int rank_sort_block = 8;

/// Quadratic, but vectorised and free of branches. `keys` has room for a block of padding.
void rank_sort(int* keys, int count, int* sorted) {
  std::fill_n(keys + count, rank_sort_block, kernels::largest_int);
  for (int first = 0; first < count; first += rank_sort_block) {
    std::array<int, rank_sort_block> ranks{};
    for (int j = 0; j < count; ++j) {
#pragma omp simd
      for (int k = 0; k < rank_sort_block; ++k) ranks[k] += keys[j] < keys[first + k] ? 1 : 0;
    }
    for (int k = 0; k < std::min(rank_sort_block, count - first); ++k) {
      sorted[ranks[k]] = keys[first + k];
    }
  }
}

void radix_sort(int* keys, int count, int low, int high, int* sorted) {
  constexpr int widest_digit = 9;
  const auto bits = static_cast<int>(std::bit_width(static_cast<unsigned>(high - low)));
  const int passes = (bits + widest_digit - 1) / widest_digit;
  const int digit_bits = (bits + passes - 1) / passes;
  const int digits = 1 << digit_bits;
  int* from = keys;
  int* to = sorted;
  for (int shift = 0; shift < bits; shift += digit_bits) {
    const auto digit = [=](int key) { return (key - low) >> shift & (digits - 1); };
    std::array<int, 1 << widest_digit> places{};
    for (int i = 0; i < count; ++i) ++places[digit(from[i])];
    std::exclusive_scan(places.begin(), places.begin() + digits, places.begin(), 0);
    for (int i = 0; i < count; ++i) to[places[digit(from[i])]++] = from[i];
    std::swap(from, to);
  }
  if (from != sorted) std::copy_n(from, count, sorted);
}

/// Puts the columns that were `found`, and that `slots` hold, in order. On a grid, or in a block, a
/// row is most often the `previous` one moved along, which is quicker to confirm than to sort.
template <class Slots>
void order_columns(Slots slots, const Reach& reach, int* found, int length, int previous,
                   int* sorted) {
  if (previous == length && sorted[-1] - sorted[-length] == reach.high - reach.low) {
    const int shift = reach.low - sorted[-length];
    bool same = true;
    for (int k = 0; k < length; ++k) {
      sorted[k] = sorted[k - length] + shift;
      same &= slots.holds(sorted[k]);
    }
    if (same) return;
  }
  if (length == reach.span()) {
    std::iota(sorted, sorted + length, reach.low);
  } else if (length <= 96) {
    rank_sort(found, length, sorted);
  } else {
    radix_sort(found, length, reach.low, reach.high, sorted);
  }
}

/// Stands for the scalar type where only the pattern is wanted.
struct NoValues {};

template <class T>
struct RowSpace {
  SlotTables tables;
  /// By slot; all zero between rows.
  std::vector<T> sums;
  std::vector<int> found;
};

template <class T, class Slots>
void collect_sums(Slots slots, T* sums, const int* columns, int length, T* values) {
  for (int k = 0; k < length; ++k) values[k] = std::exchange(sums[slots.find(columns[k])], T{});
}

/// Lists a row's columns as they come, and adds up its products.
template <class T, class Slots>
void find_columns(CsrRef<T> a, CsrRef<T> b, Index row, Slots slots, int* found, T* sums) {
  for (Index p = a.begin(row), last = a.end(row); p < last; ++p) {
    [[maybe_unused]] T factor{};
    if constexpr (!std::is_empty_v<T>) factor = a.values[p];
    for (Index q = b.begin(a.columns[p]), end = b.end(a.columns[p]); q < end; ++q) {
      const int column = b.columns[q];
      const unsigned slot = slots.find(column);
      *found = column;
      found += slots.take(slot, column) ? 1 : 0;
      if constexpr (!std::is_empty_v<T>) sums[slot] += factor * b.values[q];
    }
  }
}

template <class T>
void fill_rows(CsrRef<T> a, CsrRef<T> b, const Index* offsets, int* columns, T* values,
               RowSpace<T>& space, Index begin, Index end) {
  int previous = 0;
  for (Index row = begin; row < end; ++row) {
    const Index first = offsets[row];
    const auto length = static_cast<int>(offsets[row + 1] - first);
    if (length == 0) continue;
    const Reach reach(a, b, row);
    int* found = grown(space.found, Index{length} + rank_sort_block);
    space.tables.with_slots(row, reach.span(), length, [&](auto slots) {
      T* sums = std::is_empty_v<T> ? nullptr : grown(space.sums, Index{slots.mask} + 1);
      find_columns(a, b, row, slots, found, sums);
      order_columns(slots, reach, found, length, previous, columns + first);
      if constexpr (!std::is_empty_v<T>) {
        collect_sums(slots, sums, columns + first, length, values + first);
      }
    });
    previous = length;
  }
}

template <class T>
Matrix make_product(const Matrix& a, const Matrix& b) {
  constexpr Index value_bytes = std::is_empty_v<T> ? 0 : sizeof(T);
  const Buffer offsets = count_rows(*a.pattern, *b.pattern, sizeof(int) + value_bytes);
  const Index nnz = offsets.as<Index>()[a.rows()];
  const Buffer columns = allocate_entries(Device(), nnz, sizeof(int));
  const Buffer values = allocate_entries(Device(), nnz, value_bytes);
  for_row_runs<RowSpace<T>>(*a.pattern, *b.pattern, [&](auto& space, Index begin, Index end) {
    fill_rows(a.ref<T>(), b.ref<T>(), offsets.as<Index>(), columns.as<int>(), values.as<T>(), space,
              begin, end);
  });
  return {make_pattern(a.rows(), b.cols(), nnz, offsets, columns), a.dtype, values};
}

template <class T>
void refill_row(CsrRef<T> a, CsrRef<T> b, PatternRef c, T* values, RowSpace<T>& space, Index row) {
  const int length = c.length(row);
  if (length == 0) return;
  const int* columns = c.columns + c.begin(row);
  const Index span = Index{columns[length - 1]} - columns[0] + 1;
  space.tables.with_slots(row, span, length, [&]<class Slots>(Slots slots) {
    T* sums = grown(space.sums, Index{slots.mask} + 1);
    if constexpr (std::is_same_v<Slots, HashedSlots>) {
      for (int k = 0; k < length; ++k) slots.take(slots.find(columns[k]), columns[k]);
    }
    for (Index p = a.begin(row), last = a.end(row); p < last; ++p) {
      const T factor = a.values[p];
      for (Index q = b.begin(a.columns[p]), end = b.end(a.columns[p]); q < end; ++q) {
        sums[slots.find(b.columns[q])] += factor * b.values[q];
      }
    }
    collect_sums(slots, sums, columns, length, values + c.begin(row));
  });
}

/// A matrix without values that does not own its pattern.
Matrix borrowed(const Pattern& pattern) { return {PatternPtr(PatternPtr(), &pattern), {}, {}}; }

}  // namespace

PatternPtr host_product_pattern(const Pattern& a, const Pattern& b) {
  return make_product<NoValues>(borrowed(a), borrowed(b)).pattern;
}

void host_product_values(const Matrix& a, const Matrix& b, const Matrix& c) {
  with_scalar(c.dtype, [&]<class T>(T) {
    for_row_runs<RowSpace<T>>(*a.pattern, *b.pattern, [&](auto& space, Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        refill_row(a.ref<T>(), b.ref<T>(), c.pattern->ref(), c.values.as<T>(), space, row);
      }
    });
  });
}

Matrix host_product(const Matrix& a, const Matrix& b) {
  return with_scalar(a.dtype, [&]<class T>(T) { return make_product<T>(a, b); });
}

}  // namespace sparsa::detail
