// Checks on callers' views, and ways to give a kernel the layout that it needs.
#pragma once

#include <sparsa/view.hpp>
#include <string>

#include "device/buffer.hpp"

namespace sparsa::detail {

/// "3 x 4".
std::string shape_text(Index rows, Index cols);
inline std::string shape_text(ConstView view) { return shape_text(view.rows, view.cols); }

/// In each check, `name` is the argument's name for the message.
void check_view(ConstView view, const char* name);
/// Also checks that no two elements share an address.
void check_output(View view, const char* name);
void check_vector(ConstView view, const char* name, Index size);
void check_scalar_type(Dtype dtype, const char* name);
/// That it is a valid view of the type and device of `leader`, the operand named `leader_name`.
void check_operand(ConstView view, const char* name, ConstView leader, const char* leader_name);
void check_coefficient(Scalar value, const char* name, Dtype dtype);
void check_convertible(Dtype from, Dtype to, const char* name);

/// Whether it is row-major without gaps.
bool is_packed(ConstView view);
bool overlaps(ConstView a, ConstView b);

/// The scalar type that data of this type is kept in.
constexpr Dtype storage_type(Dtype dtype) { return is_integer(dtype) ? Dtype::float64 : dtype; }

/// `copy` without the checks.
void copy_unchecked(ConstView from, View to, bool conjugated = false);

/// Sets each element of a view of scalars.
void fill(View view, Scalar value);
/// output = beta output, for a product that is empty or has alpha = 0.
void scale_output(Scalar beta, View output);

/// A row-major block of its own.
struct Block {
  Block() = default;
  Block(Device device, Dtype dtype, Index rows, Index cols = 1);

  template <class T>
  T* as() const {
    return buffer.as<T>();
  }
  operator View() const { return view; }
  operator ConstView() const { return view; }

  Buffer buffer;
  View view;
};

Block packed_copy(ConstView source, Device device, Dtype dtype);
inline Block packed_copy(ConstView source) {
  return packed_copy(source, source.device, source.dtype);
}

/// A view that is read, or a packed copy of it where it cannot be used in place.
class StagedInput {
 public:
  StagedInput(ConstView view, bool usable)
      : copy_(usable ? Block() : packed_copy(view)), view_(usable ? view : copy_) {}
  ConstView view() const { return view_; }

 private:
  Block copy_;
  ConstView view_;
};

/// The same for a view that is written; `commit` copies back.
class StagedOutput {
 public:
  StagedOutput(View view, bool usable, bool read_too);
  View view() const { return copy_.buffer ? copy_.view : target_; }
  void commit() const {
    if (copy_.buffer) copy_unchecked(copy_, target_);
  }

 private:
  View target_;
  Block copy_;
};

/// The vendor's libraries want each element aligned to its whole size.
inline bool is_vendor_aligned(ConstView view) {
  return reinterpret_cast<std::uintptr_t>(view.data) % size_of(view.dtype) == 0;
}

}  // namespace sparsa::detail
