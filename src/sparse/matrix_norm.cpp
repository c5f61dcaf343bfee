#include "sparse/kernels/matrix_norm.hpp"

#include <cmath>
#include <limits>
#include <sparsa/algebra.hpp>

#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "sparse/kernels/assembly.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa {

using namespace detail;

namespace {

/// NaN if an entry is.
double largest_entry(const Matrix& a) {
  return with_scalar(a.dtype, [&]<class T>(T) {
    using Kernel = kernels::LargestEntry<T>;
    const auto totals = reduce(a.device(), {a.nnz()}, Kernel{a.values.as<T>()});
    return totals.value[Kernel::nans] > 0 ? std::numeric_limits<double>::quiet_NaN()
                                          : totals.value[Kernel::largest];
  });
}

double frobenius_norm(const Matrix& a, double largest) {
  const double scale = kernels::unit_scale(largest);
  const double squares = with_scalar(a.dtype, [&]<class T>(T) {
    const kernels::SumSquaredEntries<T> kernel{a.values.as<T>(), scale};
    return reduce(a.device(), {a.nnz()}, kernel).value[0];
  });
  return std::sqrt(squares) / scale;
}

/// Over the rows of `lines`, whose entries are those of A at `order`, or in their own if it is
/// null.
double largest_line_sum(const Matrix& a, const Pattern& lines, const Buffer& order) {
  return with_scalar(a.dtype, [&]<class T>(T) {
    constexpr Index run = kernels::LineMagnitudes<T>::run;
    const kernels::LineMagnitudes<T> magnitudes{a.values.as<T>(), order.as<Index>()};
    Buffer run_sums;
    if (lines.longest_row > 8 * run) {
      run_sums = Buffer::of<double>(a.device(), a.nnz() / run);
      sweep(a.device(), {a.nnz() / run, 1, kernels::subgroup_size, run},
            kernels::SumMagnitudeRuns<T>{magnitudes, run_sums.as<double>()});
    }
    const kernels::LargestLineSum<T> kernel{magnitudes, lines.offsets.as<Index>(),
                                            run_sums.as<double>()};
    return reduce(a.device(), lines.row_extent(), kernel).value[0];
  });
}

/// Sorting the entries by column fixes the order of each sum. Only columns with entries take room.
double largest_column_sum(const Matrix& a) {
  const SortedPairs sorted = sort_pairs(a.pattern->columns, {}, a.nnz(), a.cols());
  const Buffer marks = Buffer::of<Index>(a.device(), a.nnz() + 1);
  map(a.device(), a.nnz(),
      kernels::MarkDistinct{sorted.keys.as<int>(), sorted.keys.as<int>(), marks.as<Index>()});
  const auto [starts, count] = list_marked(marks, a.nnz());
  return largest_line_sum(a, *make_pattern(count, a.rows(), a.nnz(), starts, {}), sorted.values);
}

}  // namespace

double norm(const Csr& a, Norm kind) {
  if (kind < Norm::frobenius || kind > Norm::max) {
    fail("the kind of norm must be frobenius, one, infinity or max, not ", static_cast<int>(kind));
  }
  const Matrix& matrix = matrix_of(a);
  const double largest = largest_entry(matrix);
  if (kind == Norm::max || largest == 0 || !std::isfinite(largest)) return largest;
  if (kind == Norm::frobenius) return frobenius_norm(matrix, largest);
  if (kind == Norm::one) return largest_column_sum(matrix);
  return largest_line_sum(matrix, *matrix.pattern, {});
}

}  // namespace sparsa
