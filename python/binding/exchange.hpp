// Dense memory on its way between Python and the library, by the buffer protocol or DLPack.
#pragma once

#include <Python.h>

#include <array>
#include <memory>
#include <optional>
#include <sparsa/view.hpp>

namespace sparsa::python {

/// A view that keeps its memory alive. One that borrows from Python must die under the GIL.
struct Array {
  View view;
  /// Only 1 and 2 are described by the view; the package refuses the rest.
  int ndim = 1;
  bool writable = true;
  std::shared_ptr<void> owner;
};

/// The first two axes of an array, with strides in bytes.
struct Axes {
  int count = 0;
  std::array<Index, 2> sizes{1, 1};
  std::array<Index, 2> strides{0, 0};
};

/// Memory that lives as long as `owner`. Empty if its elements are not aligned.
std::optional<Array> borrow_address(PyObject* owner, void* data, Dtype dtype, Device device,
                                    const Axes& axes, bool writable);

/// The memory of a memoryview whose elements are of type `dtype`. Empty if they are not aligned.
std::optional<Array> borrow_buffer(PyObject* memoryview, Dtype dtype);

/// The memory of a DLPack capsule. Empty if its type is not a Dtype or it is not aligned.
std::optional<Array> borrow_dlpack(PyObject* capsule);

/// A new DLPack capsule over memory that the library owns; null, with a Python error, on failure.
PyObject* lend_dlpack(const Array& array, bool versioned, bool copied);

}  // namespace sparsa::python
