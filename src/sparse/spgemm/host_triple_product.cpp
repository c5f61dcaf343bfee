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
    const kernels::CsrRef<T> b = matrix.ref<T>();
    const Index span = span_of(rows, *matrix.pattern);
    const Index most = std::min(span, std::ssize(rows) * matrix.pattern->longest_row);
    int* const found = grown(found_, most + sort_padding);
    if (std::ssize(slots_) < span) slots_.resize(std::bit_ceil<std::size_t>(span));
    Slot* const slots = slots_.data();
    const unsigned mask = mask_ = static_cast<unsigned>(slots_.size() - 1);

    int* next = found;
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const T factor = factors[k];
      for (Index q = b.begin(rows[k]), end = b.end(rows[k]); q < end; ++q) {
        const int column = b.columns[q];
        Slot& slot = slots[column & mask];
        *next = column;
        next += std::exchange(slot.free, 0);
        slot.sum += factor * b.values[q];
      }
    }
    return {found, next};
  }

  T take(int column) { return std::exchange(slots_[column & mask_], {}).sum; }

 private:
  struct Slot {
    T sum{};
    Index free = 1;
  };

  /// A bound on how far apart the result's columns are. Their low bits then tell them apart.
  static Index span_of(std::span<const int> rows, const Pattern& pattern) {
    constexpr Index always_affordable = Index{1} << 16;
    if (pattern.cols <= always_affordable) return std::max<Index>(pattern.cols, 1);
    const kernels::PatternRef b = pattern.ref();
    int low = kernels::largest_int;
    int high = 0;
    for (const int row : rows) {
      if (b.length(row) == 0) continue;
      low = std::min(low, b.columns[b.begin(row)]);
      high = std::max(high, b.columns[b.end(row) - 1]);
    }
    return std::max(high - low, 0) + 1;
  }

  std::vector<Slot> slots_;
  unsigned mask_ = 0;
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
  runs.visit<TripleRows<T>>([&](TripleRows<T>& space, Index which, Index begin, Index end) {
    Run run{begin, {}, {}};
    const Index before = inner_entries;
    Index own = 0;
    for (Index row = begin; row < end && before + own <= most; ++row) {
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
    made[which] = std::move(run);
  });
  if (inner_entries > most) return {{}, inner_entries};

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
  return {c, inner_entries};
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
                                  Index most_inner_entries) {
  return is_complex(a.dtype)
             ? make_triple_product<kernels::Complex<double>>(r, a, p, most_inner_entries)
             : make_triple_product<double>(r, a, p, most_inner_entries);
}

void host_triple_product_values(const Matrix& r, const Matrix& a, const Matrix& p,
                                const Matrix& c) {
  is_complex(a.dtype) ? fill_triple_product<kernels::Complex<double>>(r, a, p, c)
                      : fill_triple_product<double>(r, a, p, c);
}

}  // namespace sparsa::detail
