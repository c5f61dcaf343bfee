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

Array lent_for_reading(ConstView x) {
  const View unwritten(const_cast<void*>(x.data), x.dtype, x.device, x.rows, x.cols, x.cols, 1);
  return {unwritten, 2, false, nullptr};
}

}  // namespace

LinearOperator::Function calling_operator(py::handle function) {
  return [function](ConstView x, View y) {
    call(function, lent_for_reading(x), Array{y, 2, true, nullptr});
  };
}

std::function<bool(const Progress&)> calling_progress(py::handle callback) {
  if (callback.is_none()) return nullptr;
  return [callback](const Progress& now) { return call(callback, now.iterations, now.residual); };
}

Observer calling_observer(py::handle observer) {
  return [observer](const Progress& now, ConstView x) {
    call(observer, now.iterations, now.residual, lent_for_reading(x));
  };
}

}  // namespace sparsa::python
