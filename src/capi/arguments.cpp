#include "capi/arguments.hpp"

#include <array>

#include "core/message.hpp"
#include "dense/views.hpp"
#include "device/numbers.hpp"

namespace sparsa::capi {
namespace {

using detail::fail;

// In the order of SPARSA_FLOAT32 and its fellows, which start at 1 so that a view that was only
// cleared is refused.
constexpr std::array dtypes{Dtype::float32, Dtype::float64, Dtype::complex64, Dtype::complex128,
                            Dtype::int32,   Dtype::int64,   Dtype::uint32};

}  // namespace

void check_pointer(const void* pointer, const char* name) {
  if (pointer == nullptr) fail(name, " is NULL");
}

void check_struct_size(Index stated, Index actual, const char* name) {
  if (stated != actual) {
    fail(name, "->struct_size is ", stated, ", but the struct has ", actual, " bytes in sparsa ",
         version(), "; set it to sizeof the struct");
  }
}

void check_list(const void* list, const char* name, Index capacity, const Index* count) {
  if (capacity < 0) fail("capacity is ", capacity, "; it must not be negative");
  if (capacity > 0) check_pointer(list, name);
  check_pointer(count, "count");
}

const char* to_text(const char* text, const char* name) {
  check_pointer(text, name);
  return text;
}

Device to_device(sparsa_device device, const char* name) {
  if (device < 0) fail(name, ": ", device, " is not a sparsa_device");
  return detail::device_numbered(device - 1);
}

sparsa_device from_device(Device device) { return detail::number_of(device) + 1; }

Dtype to_dtype(sparsa_dtype dtype, const char* name) {
  if (dtype < SPARSA_FLOAT32 || dtype > SPARSA_UINT32) {
    fail<TypeError>(name, ": ", dtype, " is not a sparsa_dtype");
  }
  return dtypes[dtype - SPARSA_FLOAT32];
}

sparsa_dtype from_dtype(Dtype dtype) {
  const auto position = std::find(dtypes.begin(), dtypes.end(), dtype) - dtypes.begin();
  return SPARSA_FLOAT32 + static_cast<sparsa_dtype>(position);
}

Layout to_layout(sparsa_layout layout) {
  switch (layout) {
    case SPARSA_ROW_MAJOR: return Layout::row_major;
    case SPARSA_COLUMN_MAJOR: return Layout::column_major;
    default: fail("layout: ", layout, " is not a sparsa_layout");
  }
}

Op to_op(sparsa_op op, const char* name) {
  switch (op) {
    case SPARSA_OP_NONE: return Op::none;
    case SPARSA_OP_TRANSPOSE: return Op::transpose;
    case SPARSA_OP_ADJOINT: return Op::adjoint;
    default: fail(name, ": ", op, " is not a sparsa_op");
  }
}

Algorithm to_algorithm(sparsa_algorithm algorithm) {
  switch (algorithm) {
    case SPARSA_ALGORITHM_AUTO: return Algorithm::automatic;
    case SPARSA_ALGORITHM_VENDOR: return Algorithm::vendor;
    default: fail("algorithm: ", algorithm, " is not a sparsa_algorithm");
  }
}

View to_view(const sparsa_view* view, const char* name) {
  const sparsa_view& given = sized(view, name);
  const Dtype dtype = to_dtype(given.dtype, name);
  const Device device = to_device(given.device, name);
  return {given.data, dtype, device, given.rows, given.cols, given.row_stride, given.col_stride};
}

View to_list(const sparsa_view* view, const char* name, Index size) {
  const View list = to_view(view, name);
  if (list.dtype != Dtype::int64)
    fail<TypeError>(name, " must be int64, not ", name_of(list.dtype));
  if (list.rows != size || list.cols != 1) {
    fail(name, " must be ", size, " x 1, not ", list.rows, " x ", list.cols);
  }
  detail::check_output(list, name);
  return list;
}

sparsa_view from_view(ConstView view) {
  return {.struct_size = sizeof(sparsa_view),
          .data = const_cast<void*>(view.data),
          .dtype = from_dtype(view.dtype),
          .device = from_device(view.device),
          .rows = view.rows,
          .cols = view.cols,
          .row_stride = view.row_stride,
          .col_stride = view.col_stride};
}

}  // namespace sparsa::capi
