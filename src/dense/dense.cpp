#include <sparsa/dense.hpp>
#include <utility>

#include "core/message.hpp"
#include "dense/views.hpp"
#include "device/dispatch.hpp"
#include "device/kernels/elementwise.hpp"
#include "device/launch.hpp"

namespace sparsa {
namespace {

Dense converted(ConstView source, Dtype dtype, Device device, Layout layout) {
  detail::check_view(source, "the source");
  detail::check_scalar_type(dtype, "dtype");
  detail::check_convertible(source.dtype, dtype, "the source");
  Dense result = Dense::empty(source.rows, source.cols, dtype, device, layout);
  detail::copy_unchecked(source, result);
  return result;
}

}  // namespace

Dense Dense::empty(Index rows, Index cols, Dtype dtype, Device device, Layout layout) {
  if (rows < 0 || cols < 0) {
    detail::fail("an array cannot have the negative shape ", detail::shape_text(rows, cols));
  }
  detail::check_scalar_type(dtype, "dtype");
  const bool by_rows = layout == Layout::row_major;
  const detail::Block block(device, dtype, by_rows ? rows : cols, by_rows ? cols : rows);
  Dense result;
  result.memory_ = block.buffer.owner();
  result.view_ = by_rows ? block.view : block.view.transposed();
  result.layout_ = layout;
  return result;
}

Dense::Dense(Index rows, Index cols, Dtype dtype, Device device, Layout layout)
    : Dense(empty(rows, cols, dtype, device, layout)) {
  detail::fill(view_, 0);
}

Dense::Dense(ConstView source, Layout layout)
    : Dense(converted(source, detail::storage_type(source.dtype), source.device, layout)) {}

Dense::Dense(const Dense& other) : Dense(other.view(), other.layout_) {}

Dense::Dense(Dense&& other) noexcept
    : memory_(std::move(other.memory_)), view_(other.view_), layout_(other.layout_) {
  other.view_.data = nullptr;
  other.view_.rows = 0;
}

Dense& Dense::operator=(Dense other) noexcept {
  memory_ = std::move(other.memory_);
  view_ = other.view_;
  layout_ = other.layout_;
  return *this;
}

Dense Dense::to(Device device) const { return converted(view_, dtype(), device, layout_); }

Dense Dense::astype(Dtype dtype) const { return converted(view_, dtype, device(), layout_); }

void* Dense::host_data(Dtype wanted) const {
  if (wanted != dtype()) {
    detail::fail<TypeError>("the elements are ", name_of(dtype()), ", not ", name_of(wanted));
  }
  if (!device().is_cpu()) {
    detail::fail("the elements are on ", device().name(),
                 "; bring them to the host with to(\"cpu\")");
  }
  return view_.data;
}

Vector::Vector(ConstView source) {
  detail::check_vector(source, "the source", source.rows);
  column_ = Dense(source);
}

Vector Vector::empty(Index size, Dtype dtype, Device device) {
  Vector result;
  result.column_ = Dense::empty(size, 1, dtype, device);
  return result;
}

Vector Vector::ones(Index size, Dtype dtype, Device device) {
  Vector result = empty(size, dtype, device);
  detail::fill(result, 1);
  return result;
}

Vector Vector::to(Device device) const {
  Vector result;
  result.column_ = column_.to(device);
  return result;
}

Vector Vector::astype(Dtype dtype) const {
  Vector result;
  result.column_ = column_.astype(dtype);
  return result;
}

void detail::fill(View view, Scalar value) {
  const StagedOutput target(view, is_packed(view) || is_packed(view.transposed()), false);
  with_scalar(view.dtype, [&]<class T>(T) {
    map(view.device, view.size(),
        kernels::Fill<T>{static_cast<T*>(target.view().data), to_kernel<T>(value)});
  });
  target.commit();
}

}  // namespace sparsa
