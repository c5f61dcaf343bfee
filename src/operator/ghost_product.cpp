#include "operator/ghost_product.hpp"

#include <numeric>

#include "comm/kernels/ranks.hpp"
#include "device/dispatch.hpp"

namespace sparsa::detail {

OwnPart::OwnPart(const PatternPtr& whole, Index own) : pattern(whole) {
  if (whole->cols == own) return;
  picking = heads_of(*whole, own);
  pattern = make_pattern(whole->rows, own, picking->entries, picking->to_offsets,
                         picking->copy(whole->columns, {sizeof(int)}));
}

Buffer OwnPart::values(const Buffer& whole, BlockShape shape) const {
  return picking ? picking->copy(whole, shape) : whole;
}

Matrix OwnPart::of(const Matrix& whole) const {
  return {pattern, whole.dtype, values(whole.values, {size_of(whole.dtype)})};
}

GhostProduct::GhostProduct(const DividedPattern& whole, const Buffer& values, Dtype dtype,
                           int height, int width)
    : halo_(whole.halo), dtype_(dtype), shape_{size_of(dtype), height, width} {
  const Picking tails = tails_of(*whole.pattern, halo_->own());
  const Buffer columns = tails.copy(whole.pattern->columns, {sizeof(int)});
  std::vector<int> from_zero(halo_->ghosts.size());
  std::iota(from_zero.begin(), from_zero.end(), 0);
  renumber(columns, tails.entries, 0, halo_->own(), from_zero, columns);
  pattern_ =
      make_pattern(tails.count, std::ssize(from_zero), tails.entries, tails.to_offsets, columns);
  rows_ = tails.rows;
  values_ = tails.copy(values, shape_);
}

void GhostProduct::start(const void* x, int columns) const {
  halo_->start(x, shape_.element_bytes * shape_.width * columns);
}

void GhostProduct::finish(const double* factor, void* y, int columns) const {
  const void* ghosts = halo_->channel->finish();
  Extent extent = pattern_->row_extent(columns);
  extent.rows *= shape_.height;
  extent.cost *= shape_.width;
  with_scalar(dtype_, [&]<class V>(V) {
    sweep(pattern_->device, extent,
          kernels::AddGhostProducts<V>{
              {{pattern_->ref(), shape_.height, shape_.width, values_.as<V>()}},
              rows_.as<int>(),
              factor,
              static_cast<const V*>(ghosts),
              static_cast<V*>(y)});
  });
}

Index GhostProduct::bytes() const {
  return pattern_->offsets.bytes() + pattern_->columns.bytes() + rows_.bytes() + values_.bytes();
}

DividedOperator::DividedOperator(const Matrix& a, const HaloPtr& halo)
    : own_(SpmvPlan(OwnPart(a.pattern, halo->own()).of(a))),
      ghosts_({a.pattern, halo}, a.values, a.dtype),
      whole_(SpmvPlan(
          a, std::make_shared<const RowLayout>(*a.pattern, choose_plain_layout(*a.pattern)))) {}

void DividedOperator::apply(ConstView x, View y) {
  const auto columns = static_cast<int>(x.cols);
  ghosts_.start(x.data, columns);
  own_.apply(x, y);
  ghosts_.finish(nullptr, y.data, columns);
}

}  // namespace sparsa::detail
