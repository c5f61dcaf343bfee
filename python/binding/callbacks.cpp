#include "callbacks.hpp"

#include "module.hpp"

namespace sparsa::python {
namespace {

/// Whether the function returns True. What it raises is thrown, to be raised again as it is.
template <class... Arguments>
bool call(py::handle function, Arguments... arguments) {
  const HeldGil gil;
  const py::tuple given = py::make_tuple(std::move(arguments)...);
  const auto result = py::reinterpret_steal<py::object>(
      unless_exiting([&] { return PyObject_CallObject(function.ptr(), given.ptr()); }));
  if (!result) throw py::error_already_set();
  return result.ptr() == Py_True;
}

}  // namespace

LinearOperator::Function calling_operator(py::handle function) {
  return [function](ConstView x, View y) {
    View unwritten = y;
    unwritten.data = const_cast<void*>(x.data);
    call(function, Array{unwritten, 2, false, nullptr}, Array{y, 2, true, nullptr});
  };
}

std::function<bool(const Progress&)> calling_progress(py::handle callback) {
  if (callback.is_none()) return nullptr;
  return [callback](const Progress& now) { return call(callback, now.iterations, now.residual); };
}

}  // namespace sparsa::python
