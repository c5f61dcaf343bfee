// What the parts of sparsa._core share. Each part defines the calls of one subject.
#pragma once

#include <pybind11/complex.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <sparsa/sparsa.hpp>

#include "device/numbers.hpp"
#include "exchange.hpp"
#include "interpreter.hpp"

namespace sparsa::python {

namespace py = pybind11;
using NoGil = py::call_guard<ReleasedGil>;

using detail::number_of;
inline Device device_at(int number) { return detail::device_numbered(number); }

/// Hands a Vector or Dense over to Python.
template <class Container>
Array own(Container container, int ndim) {
  auto owner = std::make_shared<Container>(std::move(container));
  return {owner->view(), ndim, true, owner};
}

inline Array own_list(std::vector<Index> list) {
  auto owner = std::make_shared<std::vector<Index>>(std::move(list));
  return {View(*owner), 1, true, owner};
}

/// A class that is set up for a matrix, and takes new values for it.
template <class T>
py::class_<T> updatable_class(py::module_& m, const char* name) {
  py::class_<T> bound(m, name);
  bound.def(
      "update_values", [](T& self, const Array& values) { self.update(values.view); }, NoGil());
  bound.def(
      "update_matrix", [](T& self, const Csr& a) { self.update(a); }, NoGil());
  bound.def("matrix", &T::matrix, NoGil());
  return bound;
}

void define_algebra(py::module_& m);
void define_arrays(py::module_& m);
void define_batch(py::module_& m);
void define_blas(py::module_& m);
void define_devices(py::module_& m);
void define_direct(py::module_& m);
void define_distributed(py::module_& m);
void define_eigenvalues(py::module_& m);
void define_files(py::module_& m);
void define_lobpcg(py::module_& m);
void define_lstsq(py::module_& m);
void define_petsc(py::module_& m);
void define_solvers(py::module_& m);
void define_sparse(py::module_& m);
void define_user_work(py::module_& m);

}  // namespace sparsa::python
