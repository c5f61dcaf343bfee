#include "operator/subset.hpp"

#include "device/dispatch.hpp"
#include "device/primitives.hpp"
#include "operator/kernels/subset.hpp"

namespace sparsa::detail {

Subset::Subset(const Buffer& labels, Index count, int label) {
  const Device device = labels.device();
  const Buffer marks = Buffer::of<Index>(device, count + 1);
  map(device, count, kernels::MarkLabel{labels.as<int>(), label, marks.as<Index>()});
  size_ = scan(marks, count);
  members_ = Buffer::of<int>(device, size_);
  numbers_ = Buffer::of<int>(device, count);
  map(device, count,
      kernels::NumberMembers{marks.as<Index>(), numbers_.as<int>(), members_.as<int>()});
}

void Subset::move(ConstView from, View to, bool to_part) const {
  with_scalar(to.dtype, [&]<class T>(T) {
    sweep(to.device, {size_, static_cast<int>(to.cols)},
          kernels::MoveMembers<T>{members_.as<int>(), to_part, elements<T>(from), elements<T>(to)});
  });
}

}  // namespace sparsa::detail
