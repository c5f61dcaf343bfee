// sparsa._core: dense arrays, the library's and borrowed ones.
#include "module.hpp"

namespace sparsa::python {
namespace {

py::tuple shape_of(const Array& array) {
  if (array.ndim == 1) return py::make_tuple(array.view.rows);
  return py::make_tuple(array.view.rows, array.view.cols);
}

std::optional<Array> array_at(py::handle owner, std::uintptr_t address, int dtype, int device,
                              const py::tuple& shape, const py::tuple& strides, bool in_bytes) {
  Axes axes{.count = static_cast<int>(shape.size())};
  for (int axis = 0; axis < axes.count && axis < 2; ++axis) {
    axes.sizes.at(axis) = shape[axis].cast<Index>();
    axes.strides.at(axis) = strides[axis].cast<Index>() * (in_bytes ? 1 : size_of(Dtype(dtype)));
  }
  return borrow_address(owner.ptr(), reinterpret_cast<void*>(address), Dtype(dtype),
                        device_at(device), axes, true);
}

/// The real (0) or imaginary (1) parts of a complex array.
Array part_of(Array array, int part) {
  View& view = array.view;
  view.dtype = view.dtype == Dtype::complex64 ? Dtype::float32 : Dtype::float64;
  if (view.size() > 0) view.data = static_cast<char*>(view.data) + part * size_of(view.dtype);
  view.row_stride *= 2;
  view.col_stride *= 2;
  return array;
}

}  // namespace

void define_arrays(py::module_& m) {
  py::class_<Array>(m, "Array")
      .def_readonly("ndim", &Array::ndim)
      .def_readonly("writable", &Array::writable)
      .def_property_readonly("shape", &shape_of)
      .def_property_readonly("dtype", [](const Array& a) { return static_cast<int>(a.view.dtype); })
      .def_property_readonly("device", [](const Array& a) { return number_of(a.view.device); })
      .def_property_readonly(
          "address", [](const Array& a) { return reinterpret_cast<std::uintptr_t>(a.view.data); })
      .def("facts",
           [](const Array& a) {
             return py::make_tuple(static_cast<int>(a.view.dtype), number_of(a.view.device),
                                   shape_of(a));
           })
      .def("part", &part_of)
      .def("columns",
           [](const Array& a, Index first, Index count) {
             return Array{a.view.columns(first, count), 2, a.writable, a.owner};
           })
      .def("transposed",
           [](const Array& a) {
             return Array{a.view.transposed(), 2, a.writable, a.owner};
           })
      .def("lend", [](const Array& a, bool versioned, bool copied) {
        PyObject* capsule = lend_dlpack(a, versioned, copied);
        if (capsule == nullptr) throw py::error_already_set();
        return py::reinterpret_steal<py::object>(capsule);
      });
  m.def("borrow_buffer",
        [](py::handle memory, int dtype) { return borrow_buffer(memory.ptr(), Dtype(dtype)); });
  m.def("borrow_address", &array_at);
  m.def("borrow_dlpack", [](py::handle capsule) { return borrow_dlpack(capsule.ptr()); });
  m.def(
      "allocate",
      [](Index rows, Index cols, int ndim, int dtype, int device, bool cleared) {
        const Device where = device_at(device);
        return own(cleared ? Dense(rows, cols, Dtype(dtype), where)
                           : Dense::empty(rows, cols, Dtype(dtype), where),
                   ndim);
      },
      NoGil());
  m.def(
      "copy", [](const Array& from, const Array& to) { copy(from.view, to.view); }, NoGil());
}

}  // namespace sparsa::python
