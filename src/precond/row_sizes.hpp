// Each row's diagonal entry, and the sum of the magnitudes beside it.
#pragma once

#include "device/dispatch.hpp"
#include "device/launch.hpp"
#include "precond/kernels/rows.hpp"
#include "sparse/matrix.hpp"

namespace sparsa::detail {

struct RowSizes {
  /// Room for matrices like this one.
  explicit RowSizes(const Matrix& a)
      : diagonal(a.device(), a.rows(), size_of(a.dtype)),
        beside(Buffer::of<double>(a.device(), a.rows())) {}

  void measure(const Matrix& a) const {
    with_scalar(a.dtype, [&]<class T>(T) {
      sweep(a.device(), a.pattern->row_extent(),
            kernels::MeasureRowSizes<T>{a.ref<T>(), diagonal.as<T>(), beside.as<double>()});
    });
  }

  Buffer diagonal;
  Buffer beside;
};

}  // namespace sparsa::detail
