#include "support/placed.hpp"

#include <algorithm>
#include <utility>

namespace support {

using namespace sparsa;

namespace {

constexpr Scalar marker = 12345;
constexpr Index margin = 4;

std::pair<Index, Index> strides(Placement placement, Index rows, Index cols) {
  switch (placement) {
    case Placement::row_major: return {cols, 1};
    case Placement::column_major: return {1, rows};
    case Placement::padded: return {1, rows + 3};
    case Placement::scattered: return {2 * cols + 1, 2};
    case Placement::reversed: return {-cols, -1};
  }
  throw std::logic_error("unknown placement");
}

}  // namespace

Placed::Placed(Index rows, Index cols, const Values& values, Placement placement, Dtype dtype,
               Device device) {
  const auto [row_stride, col_stride] = strides(placement, rows, cols);
  view_ = View(nullptr, dtype, device, rows, cols, row_stride, col_stride);
  const Index last = rows * cols == 0 ? 0 : position(rows * cols - 1);
  first_ = margin + std::max<Index>(0, -last) + (placement == Placement::padded ? 1 : 0);

  Values all(std::abs(last) + 2 * margin + 2, marker);
  for (Index k = 0; k < rows * cols; ++k) all[position(k)] = values.at(k);
  storage_ = make_vector(all, dtype, device);
  view_.data = static_cast<char*>(storage_.view().data) + first_ * size_of(dtype);
}

Index Placed::position(Index element) const {
  return first_ + element / view_.cols * view_.row_stride + element % view_.cols * view_.col_stride;
}

Values Placed::values() const {
  Values all = values_of(storage_);
  Values matrix(view_.size());
  for (Index k = 0; k < view_.size(); ++k) matrix[k] = std::exchange(all[position(k)], marker);
  CHECK_MESSAGE(discrepancy(all, Values(all.size(), marker), 0).empty(),
                "memory beside the view has changed");
  return matrix;
}

}  // namespace support
