// Views of memory that someone else owns. Every operation takes its dense operands as views, so
// it works alike on Vector, Dense, std::vector, std::span and foreign host or device memory.
#pragma once

#include <ranges>
#include <sparsa/device.hpp>
#include <sparsa/types.hpp>

namespace sparsa {

/// Element (i, j) is at `data + (i * row_stride + j * col_stride)` elements; strides may be
/// negative. A vector has one column.
template <class Void>
struct BasicView {
  Void* data = nullptr;
  Dtype dtype = Dtype::float64;
  Device device;
  Index rows = 0;
  Index cols = 1;
  Index row_stride = 1;
  Index col_stride = 1;

  BasicView() = default;

  /// A vector.
  BasicView(Void* data, Dtype dtype, Device device, Index size, Index stride = 1)
      : data(data), dtype(dtype), device(device), rows(size), row_stride(stride) {}

  /// A matrix.
  BasicView(Void* data, Dtype dtype, Device device, Index rows, Index cols, Index row_stride,
            Index col_stride)
      : data(data),
        dtype(dtype),
        device(device),
        rows(rows),
        cols(cols),
        row_stride(row_stride),
        col_stride(col_stride) {}

  /// A std::vector, std::array, std::span or built-in array on the host.
  template <std::ranges::contiguous_range Range>
  requires Element<std::ranges::range_value_t<Range>> &&
      std::is_convertible_v<decltype(std::ranges::data(std::declval<Range&>())), Void*>
      BasicView(Range&& range)  // NOLINT(bugprone-forwarding-reference-overload): it is constrained
      : BasicView(std::ranges::data(range), dtype_of<std::ranges::range_value_t<Range>>, Device(),
                  static_cast<Index>(std::ranges::size(range))) {}

  template <class Other>
  requires(std::is_const_v<Void> && !std::is_const_v<Other>) BasicView(const BasicView<Other>& view)
      : BasicView(view.data, view.dtype, view.device, view.rows, view.cols, view.row_stride,
                  view.col_stride) {}

  Index size() const { return rows * cols; }

  /// `count` columns from `first` on. The range is not checked.
  BasicView columns(Index first, Index count = 1) const {
    using Byte = std::conditional_t<std::is_const_v<Void>, const char, char>;
    BasicView part = *this;
    if (rows > 0) part.data = static_cast<Byte*>(data) + first * col_stride * size_of(dtype);
    part.cols = count;
    return part;
  }

  BasicView transposed() const { return {data, dtype, device, cols, rows, col_stride, row_stride}; }
};

using View = BasicView<void>;
using ConstView = BasicView<const void>;

/// Copies between views of one shape, across devices, strides and types. Integers convert to
/// scalars and to int64, and reals to complex; any other change of kind is a TypeError.
SPARSA_API void copy(ConstView from, View to);

}  // namespace sparsa
