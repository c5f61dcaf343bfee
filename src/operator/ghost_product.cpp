#include "operator/ghost_product.hpp"

#include <numeric>

#include "comm/kernels/ranks.hpp"
#include "device/dispatch.hpp"
#include "device/loop.hpp"

namespace sparsa::detail {

OwnPart::OwnPart(const PatternPtr& whole, Index own) : pattern(whole) {
  if (whole->cols == own) return;
  picking = heads_of(*whole, own);
  pattern = make_pattern(whole->rows, own, picking->entries, picking->to_offsets,
                         picking->copy(whole->columns, {sizeof(int)}));
}

Matrix OwnPart::of(const Matrix& whole) const {
  return {pattern, whole.dtype,
          picking ? picking->copy(whole.values, {size_of(whole.dtype)}) : whole.values};
}

void OwnPart::copy(const Buffer& whole, const Buffer& own, BlockShape shape) const {
  if (picking) picking->copy(whole.as(), own.as(), shape);
}

GhostProduct::GhostProduct(const DividedPattern& whole, Dtype dtype, int height, int width)
    : halo_(whole.halo),
      dtype_(dtype),
      shape_{size_of(dtype), height, width},
      tails_(tails_of(*whole.pattern, halo_->own())),
      values_(whole.pattern->device, tails_.entries, shape_.bytes()) {
  const Buffer columns = tails_.copy(whole.pattern->columns, {sizeof(int)});
  std::vector<int> from_zero(halo_->ghosts.size());
  std::iota(from_zero.begin(), from_zero.end(), 0);
  renumber(columns, tails_.entries, 0, halo_->own(), from_zero, columns);
  pattern_ =
      make_pattern(tails_.count, std::ssize(from_zero), tails_.entries, tails_.to_offsets, columns);
}

void GhostProduct::load(const Buffer& values) const {
  tails_.copy(values.as(), values_.as(), shape_);
}

void GhostProduct::reserve(int columns) {
  const Device device = pattern_->device;
  if (device.is_cpu()) return;
  const auto fit = [&](Buffer& box, Index items) {
    const Index bytes = items * shape_.element_bytes * shape_.width * columns;
    if (!box || box.bytes() < bytes) box = Buffer(device, bytes, 1);
  };
  fit(leaving_, count_of(halo_->targets()));
  fit(arrived_, std::ssize(halo_->ghosts));
}

void GhostProduct::start(const void* x, int columns) {
  const Index bytes_each = shape_.element_bytes * shape_.width * columns;
  if (pattern_->device.is_cpu()) return halo_->start(x, bytes_each);
  reserve(columns);
  pick_items(halo_->sent(), count_of(halo_->targets()), x, leaving_.as(), bytes_each);
  between_graphs([halo = halo_, leaving = leaving_, bytes_each] {
    halo->channel->start_from(leaving, halo->targets(), halo->sources(), bytes_each);
  });
}

void GhostProduct::finish(const double* factor, void* y, int columns) const {
  const void* ghosts = arrived_.as();
  if (pattern_->device.is_cpu()) {
    ghosts = halo_->channel->finish();
  } else {
    between_graphs([halo = halo_, arrived = arrived_] { halo->channel->finish_into(arrived); });
  }
  Extent extent = pattern_->row_extent(columns);
  extent.rows *= shape_.height;
  extent.cost *= shape_.width;
  with_scalar(dtype_, [&]<class V>(V) {
    sweep(pattern_->device, extent,
          kernels::AddGhostProducts<V>{
              {{pattern_->ref(), shape_.height, shape_.width, values_.as<V>()}},
              tails_.rows.as<int>(),
              factor,
              static_cast<const V*>(ghosts),
              static_cast<V*>(y)});
  });
}

Index GhostProduct::bytes() const {
  return pattern_->bytes() + tails_.rows.bytes() + values_.bytes() + leaving_.bytes() +
         arrived_.bytes();
}

DividedOperator::DividedOperator(const Matrix& a, const HaloPtr& halo)
    : part_(a.pattern, halo->own()),
      own_(SpmvPlan(part_.of(a))),
      ghosts_({a.pattern, halo}, a.dtype),
      whole_(SpmvPlan::plain(a)) {
  ghosts_.load(a.values);
}

void DividedOperator::refresh() {
  const Matrix& a = whole_.matrix();
  part_.copy(a.values, own_.matrix().values, {size_of(a.dtype)});
  own_.plan().refresh();
  ghosts_.load(a.values);
}

void DividedOperator::reserve(int columns) {
  own_.reserve(columns);
  ghosts_.reserve(columns);
}

void DividedOperator::apply(ConstView x, View y) {
  const auto columns = static_cast<int>(x.cols);
  ghosts_.start(x.data, columns);
  own_.apply(x, y);
  ghosts_.finish(nullptr, y.data, columns);
}

}  // namespace sparsa::detail
