#include "dense/views.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "core/message.hpp"
#include "dense/copy.hpp"
#include "device/kernels/elementwise.hpp"
#include "device/kernels/keys.hpp"
#include "device/launch.hpp"

namespace sparsa {
namespace detail {
namespace {

bool is_known(Dtype dtype) { return dtype >= Dtype::float32 && dtype <= Dtype::uint32; }

/// The addresses from a view's lowest byte to past its highest.
std::pair<std::intptr_t, std::intptr_t> span_of(ConstView view) {
  const Index down = (view.rows - 1) * view.row_stride;
  const Index across = (view.cols - 1) * view.col_stride;
  const Index low = std::min<Index>(down, 0) + std::min<Index>(across, 0);
  const Index high = std::max<Index>(down, 0) + std::max<Index>(across, 0) + 1;
  const auto origin = reinterpret_cast<std::intptr_t>(view.data);
  return {origin + low * size_of(view.dtype), origin + high * size_of(view.dtype)};
}

kernels::CopyStrided::Side side_of(ConstView view) {
  return {const_cast<void*>(view.data), static_cast<kernels::Kind>(view.dtype), view.row_stride,
          view.col_stride};
}

View flattened(ConstView packed) {
  return {const_cast<void*>(packed.data), packed.dtype, packed.device, packed.size()};
}

Block as_int64(ConstView from) {
  Block wide(from.device, Dtype::int64, from.rows, from.cols);
  map(from.device, from.size(),
      kernels::WidenUnsigned{static_cast<const std::uint32_t*>(from.data), from.cols,
                             from.row_stride, from.col_stride, wide.as<Index>()});
  return wide;
}

}  // namespace

std::string shape_text(Index rows, Index cols) { return join(rows, " x ", cols); }

void check_view(ConstView view, const char* name) {
  if (!is_known(view.dtype)) fail<TypeError>(name, " has an unknown element type");
  if (view.rows < 0 || view.cols < 0) fail(name, " has the negative shape ", shape_text(view));
  const auto reach = [](Index count, Index stride) {
    return static_cast<double>(count - 1) * std::abs(static_cast<double>(stride));
  };
  constexpr double limit = 0x1p56;
  if (static_cast<double>(view.rows) * static_cast<double>(view.cols) > limit ||
      reach(view.rows, view.row_stride) + reach(view.cols, view.col_stride) > limit) {
    fail(name, " spans more memory than can exist: its shape is ", shape_text(view));
  }
  if (view.size() == 0) return;
  if (view.data == nullptr) fail(name, " has ", view.size(), " elements but a null pointer");
  const Index alignment = size_of(view.dtype) / (is_complex(view.dtype) ? 2 : 1);
  if (reinterpret_cast<std::uintptr_t>(view.data) % alignment != 0) {
    fail(name, " is not aligned to ", alignment, " bytes, as ", name_of(view.dtype), " must be");
  }
}

void check_output(View view, const char* name) {
  check_view(view, name);
  if (view.size() == 0) return;
  const Index down = std::abs(view.row_stride);
  const Index across = std::abs(view.col_stride);
  bool repeats = (view.rows > 1 && down == 0) || (view.cols > 1 && across == 0);
  if (!repeats && view.rows > 1 && view.cols > 1) {
    const Index common = std::gcd(down, across);
    repeats = across / common < view.rows && down / common < view.cols;
  }
  if (repeats) fail(name, " is written, but its strides make its elements overlap");
}

void check_vector(ConstView view, const char* name, Index size) {
  if (view.cols != 1) fail(name, " must be a vector, but is ", shape_text(view));
  if (view.rows != size) fail(name, " must have ", size, " elements, but has ", view.rows);
}

void check_scalar_type(Dtype dtype, const char* name) {
  if (!is_known(dtype) || is_integer(dtype)) {
    fail<TypeError>(name, " must be float32, float64, complex64 or complex128, not ",
                    name_of(dtype));
  }
}

void check_operand(ConstView view, const char* name, ConstView leader, const char* leader_name) {
  check_view(view, name);
  if (view.dtype != leader.dtype) {
    fail<TypeError>(name, " is ", name_of(view.dtype), " but ", leader_name, " is ",
                    name_of(leader.dtype), "; convert one with astype");
  }
  if (view.device != leader.device) {
    fail(name, " is on ", view.device.name(), " but ", leader_name, " is on ", leader.device.name(),
         "; the operands must be on one device");
  }
}

void check_coefficient(Scalar value, const char* name, Dtype dtype) {
  if (value.imag() != 0 && !is_complex(dtype)) {
    fail<TypeError>(name, " is complex but the operands are ", name_of(dtype));
  }
}

void check_convertible(Dtype from, Dtype to, const char* name) {
  const bool lossy = is_integer(to) ? from != to && (!is_integer(from) || to != Dtype::int64)
                                    : is_complex(from) && !is_complex(to);
  if (lossy) {
    fail<TypeError>(name, " is ", name_of(from), ", which does not convert to ", name_of(to));
  }
}

void check_copy(ConstView from, View to) {
  check_view(from, "the source");
  check_output(to, "the target");
  if (from.rows != to.rows || from.cols != to.cols) {
    fail("the source is ", shape_text(from), " but the target is ", shape_text(to));
  }
  check_convertible(from.dtype, to.dtype, "the source");
}

bool is_packed(ConstView view) {
  return (view.cols <= 1 || view.col_stride == 1) &&
         (view.rows <= 1 || view.row_stride == view.cols);
}

bool overlaps(ConstView a, ConstView b) {
  if (a.device != b.device || a.size() == 0 || b.size() == 0) return false;
  const auto [a_low, a_high] = span_of(a);
  const auto [b_low, b_high] = span_of(b);
  return a_low < b_high && b_low < a_high;
}

void copy_unchecked(ConstView from, View to, bool conjugated) {
  if (to.size() == 0) return;
  // The inner loop follows the target's memory.
  if (to.cols > 1 && (to.rows == 1 || std::abs(to.row_stride) < std::abs(to.col_stride))) {
    from = from.transposed();
    to = to.transposed();
  }
  const bool flat = is_packed(from) && is_packed(to);
  if (overlaps(from, to)) return copy_unchecked(packed_copy(from), to, conjugated);
  if (flat && from.dtype == to.dtype && !conjugated) {
    return copy_bytes(to.data, to.device, from.data, from.device, to.size() * size_of(to.dtype));
  }
  if (from.device != to.device) {
    // Only packed data crosses between devices.
    const Block step = packed_copy(from, is_packed(from) ? to.device : from.device, from.dtype);
    return copy_unchecked(step, to, conjugated);
  }
  if (to.dtype == Dtype::uint32) from.dtype = to.dtype = Dtype::int32;  // The same bits.
  if (from.dtype == Dtype::uint32) return copy_unchecked(as_int64(from), to);
  if (flat) {
    from = flattened(from);
    to = flattened(to);
  }
  map(to.device, to.size(), kernels::CopyStrided{side_of(from), side_of(to), to.cols, conjugated});
}

Block::Block(Device device, Dtype dtype, Index rows, Index cols) {
  Index count = 0;
  if (__builtin_mul_overflow(rows, cols, &count)) {
    fail<MemoryError>("cannot allocate an array of ", shape_text(rows, cols));
  }
  buffer = Buffer(device, count, size_of(dtype));
  view = {buffer.as(), dtype, device, rows, cols, cols, 1};
}

Block packed_copy(ConstView source, Device device, Dtype dtype) {
  Block block(device, dtype, source.rows, source.cols);
  copy_unchecked(source, block);
  return block;
}

StagedOutput::StagedOutput(View view, bool usable, bool read_too) : target_(view) {
  if (usable) return;
  copy_ = read_too ? packed_copy(view) : Block(view.device, view.dtype, view.rows, view.cols);
}

}  // namespace detail

void copy(ConstView from, View to) {
  detail::check_copy(from, to);
  detail::copy_unchecked(from, to);
}

}  // namespace sparsa
