#include "exchange.hpp"

#include <dlpack/dlpack.h>

#include <array>
#include <sparsa/error.hpp>
#include <string>

namespace sparsa::python {
namespace {

using Pair = std::array<Index, 2>;

template <class Managed>
constexpr const char* capsule_name =
    std::is_same_v<Managed, DLManagedTensor> ? "dltensor" : "dltensor_versioned";

std::uint8_t code_of(Dtype dtype) {
  if (dtype == Dtype::uint32) return kDLUInt;
  if (is_integer(dtype)) return kDLInt;
  return is_complex(dtype) ? kDLComplex : kDLFloat;
}

std::optional<Dtype> dtype_in(DLDataType type) {
  for (const Dtype dtype : {Dtype::float32, Dtype::float64, Dtype::complex64, Dtype::complex128,
                            Dtype::int32, Dtype::int64, Dtype::uint32}) {
    if (type.code == code_of(dtype) && type.bits == 8 * size_of(dtype) && type.lanes == 1) {
      return dtype;
    }
  }
  return std::nullopt;
}

Device device_in(DLDevice device) {
  switch (device.device_type) {
    case kDLCPU:
    case kDLCUDAHost: return Device::cpu();
    case kDLCUDA:
    case kDLCUDAManaged: return Device::cuda(device.device_id);
    default: break;
  }
  throw ValueError("an array is on DLPack device type " + std::to_string(device.device_type) +
                   ", which is neither the CPU nor a CUDA GPU");
}

std::optional<Array> borrow(PyObject* owner, View view, int ndim, bool writable) {
  const auto address = reinterpret_cast<std::uintptr_t>(view.data);
  if (view.size() > 0 && address % size_of(view.dtype) != 0) return std::nullopt;
  // Producers put any stride on an axis that is never stepped along.
  if (view.rows <= 1 || view.cols == 0) view.row_stride = view.cols > 0 ? view.cols : 1;
  if (view.cols <= 1 || view.rows == 0) view.col_stride = 1;
  const bool broadcast = view.row_stride == 0 || view.col_stride == 0;
  Py_INCREF(owner);
  std::shared_ptr<void> held(owner, [](PyObject* object) { Py_DECREF(object); });
  return Array{view, ndim, writable && !broadcast, std::move(held)};
}

std::optional<Array> borrow_tensor(PyObject* capsule, const DLTensor& tensor, bool writable) {
  const Device device = device_in(tensor.device);
  const std::optional<Dtype> dtype = dtype_in(tensor.dtype);
  if (!dtype) return std::nullopt;
  Pair shape{1, 1};
  for (int axis = 0; axis < tensor.ndim && axis < 2; ++axis) shape[axis] = tensor.shape[axis];
  Pair strides{shape[1], 1};
  for (int axis = 0; tensor.strides != nullptr && axis < tensor.ndim && axis < 2; ++axis) {
    // By way of bytes, which restores a negative stride that its producer divided as unsigned.
    const std::uint64_t bytes = static_cast<std::uint64_t>(tensor.strides[axis]) * size_of(*dtype);
    strides[axis] = static_cast<Index>(bytes) / size_of(*dtype);
  }
  void* data = static_cast<char*>(tensor.data) + tensor.byte_offset;
  // The capsule is held rather than consumed, so its own destructor calls the producer's deleter.
  return borrow(capsule, {data, *dtype, device, shape[0], shape[1], strides[0], strides[1]},
                tensor.ndim, writable);
}

template <class Managed>
Managed* contents(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, capsule_name<Managed>) == 0) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule, capsule_name<Managed>));
}

/// Holds no Python object, so a consumer may end it on any thread, even after Python has ended.
template <class Managed>
struct Loan {
  Managed managed;
  Pair shape;
  Pair strides;
  std::shared_ptr<void> memory;
};

template <class Managed>
PyObject* lend(const Array& array, Managed header) {
  const View& view = array.view;
  auto* loan = new Loan<Managed>{
      header, {view.rows, view.cols}, {view.row_stride, view.col_stride}, array.owner};
  loan->managed.dl_tensor = {
      .data = view.data,
      .device = view.device.is_cpu() ? DLDevice{kDLCPU, 0} : DLDevice{kDLCUDA, view.device.index()},
      .ndim = array.ndim,
      .dtype = {code_of(view.dtype), static_cast<std::uint8_t>(8 * size_of(view.dtype)), 1},
      .shape = loan->shape.data(),
      .strides = loan->strides.data(),
      .byte_offset = 0};
  loan->managed.manager_ctx = loan;
  loan->managed.deleter = [](Managed* self) {
    delete static_cast<Loan<Managed>*>(self->manager_ctx);
  };
  PyObject* capsule = PyCapsule_New(&loan->managed, capsule_name<Managed>, [](PyObject* self) {
    // A consumer renames the capsule when it takes over.
    if (auto* unused = contents<Managed>(self)) unused->deleter(unused);
  });
  if (capsule == nullptr) delete loan;
  return capsule;
}

}  // namespace

std::optional<Array> borrow_address(PyObject* owner, void* data, Dtype dtype, Device device,
                                    const Axes& axes, bool writable) {
  const Index size = size_of(dtype);
  const auto [rows, cols] = axes.sizes;
  const auto [down, across] = axes.strides;
  if (down % size != 0 || across % size != 0) return std::nullopt;
  return borrow(owner, {data, dtype, device, rows, cols, down / size, across / size}, axes.count,
                writable);
}

std::optional<Array> borrow_buffer(PyObject* memoryview, Dtype dtype) {
  if (!PyMemoryView_Check(memoryview)) throw TypeError("expected a memoryview");
  const Py_buffer& buffer = *PyMemoryView_GET_BUFFER(memoryview);
  if (buffer.itemsize != size_of(dtype)) return std::nullopt;
  Axes axes{.count = buffer.ndim};
  for (int axis = 0; axis < buffer.ndim && axis < 2; ++axis) {
    axes.sizes.at(axis) = buffer.shape[axis];
    axes.strides.at(axis) = buffer.strides[axis];
  }
  return borrow_address(memoryview, buffer.buf, dtype, Device::cpu(), axes, buffer.readonly == 0);
}

std::optional<Array> borrow_dlpack(PyObject* capsule) {
  if (const auto* managed = contents<DLManagedTensorVersioned>(capsule)) {
    if (managed->version.major != 1) {
      throw TypeError("an array came as DLPack " + std::to_string(managed->version.major) +
                      ", not 1");
    }
    // Writing to the producer's private copy would lose the result.
    const bool writable =
        (managed->flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED)) == 0;
    return borrow_tensor(capsule, managed->dl_tensor, writable);
  }
  if (const auto* managed = contents<DLManagedTensor>(capsule)) {
    return borrow_tensor(capsule, managed->dl_tensor, true);
  }
  throw TypeError("an array's __dlpack__ did not return an unused DLPack capsule");
}

PyObject* lend_dlpack(const Array& array, bool versioned, bool copied) {
  // NOLINTBEGIN(bugprone-invalid-enum-default-initialization): `lend` sets the device
  if (!versioned) return lend(array, DLManagedTensor{});
  DLManagedTensorVersioned header{};
  // NOLINTEND(bugprone-invalid-enum-default-initialization)
  header.version = {1, 0};
  if (copied) header.flags = DLPACK_FLAG_BITMASK_IS_COPIED;
  return lend(array, header);
}

}  // namespace sparsa::python
