// Unlike max-norms, 1-norms scale a dense row down, so that it is pivoted late.
#include "direct/scaling/equilibrate.hpp"

#include <algorithm>

#include "device/dispatch.hpp"
#include "device/launch.hpp"
#include "direct/scaling/kernels/equilibrate.hpp"

namespace sparsa::detail {
namespace {

constexpr int most_scaling_passes = 12;

/// Both return the last pass's totals.
template <class T>
auto fit_together(const Matrix& a, double* to, double* spare) {
  const double* from = nullptr;
  for (int pass = 1;; ++pass) {
    const kernels::FitLineScales<T> kernel{
        a.pattern->ref(), nullptr, a.values.as<T>(), from, from, to, 2};
    const auto totals = reduce(a.device(), a.pattern->row_extent(), kernel);
    const bool settled = totals.value[0] == 0;
    if (settled && from != nullptr) return totals;
    if (settled || pass == most_scaling_passes) {
      copy_bytes(spare, a.device(), to, a.device(), a.rows() * Index{sizeof(double)});
      return totals;
    }
    from = to;
    std::swap(to, spare);
  }
}

template <class T>
auto fit_in_turn(const Matrix& a, double* rows, double* columns) {
  using Kernel = kernels::FitLineScales<T>;
  const TransposedPattern& turned = transposed(*a.pattern);
  const T* values = a.values.as<T>();
  for (int pass = 1;; ++pass) {
    const double* old_rows = pass > 1 ? rows : nullptr;
    const double* old_columns = pass > 1 ? columns : nullptr;
    reduce(a.device(), a.pattern->row_extent(),
           Kernel{a.pattern->ref(), nullptr, values, old_columns, old_rows, rows, 1});
    const auto totals = reduce(a.device(), turned.pattern->row_extent(),
                               Kernel{turned.pattern->ref(), turned.order.as<Index>(), values, rows,
                                      old_columns, columns, 1});
    if (totals.value[0] == 0 || pass == most_scaling_passes) return totals;
  }
}

}  // namespace

LineScales::LineScales(const PatternPtr& pattern)
    : rows(Buffer::of<double>(pattern->device, pattern->rows)),
      columns(Buffer::of<double>(pattern->device, pattern->cols)) {}

void LineScales::fit(const Matrix& a, bool symmetric) {
  const auto totals = with_scalar(a.dtype, [&]<class T>(T) {
    return symmetric ? fit_together<T>(a, rows.as<double>(), columns.as<double>())
                     : fit_in_turn<T>(a, rows.as<double>(), columns.as<double>());
  });
  const double* largest = totals.value;
  spans_decades_ = largest[1] * largest[2] > 1e4 || (!symmetric && largest[3] * largest[4] > 1e4);
}

}  // namespace sparsa::detail
