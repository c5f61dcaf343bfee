#include "interpreter.hpp"

#include <pthread.h>

namespace sparsa::python {

namespace py = pybind11;

namespace {

/// Seldom, since taking the GIL can mean waiting for another thread.
constexpr std::chrono::milliseconds check_interval(100);

/// Python handles signals on this thread only.
unsigned long main_thread = 0;

/// Makes a bar, with the methods `show` and `close`. Never released: Python may be gone by then.
PyObject* make_bar = nullptr;

bool on_main_thread() { return PyThread_get_thread_ident() == main_thread; }

}  // namespace

Supervision::Supervision()
    : Supervisor{.attend = [](Supervisor& self) { static_cast<Supervision&>(self).check_in(); },
                 .interval = check_interval},
      outer_(detail::exchange_supervisor(on_main_thread() ? this : nullptr)) {}

Supervision::~Supervision() {
  detail::exchange_supervisor(outer_);
  if (!bar_) return;
  const py::error_scope pending;
  const auto closed =
      py::reinterpret_steal<py::object>(PyObject_CallMethod(bar_.ptr(), "close", nullptr));
  if (closed) return;
  // A destructor cannot raise, so a Ctrl-C that came just now is put back.
  if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt) != 0) PyErr_SetInterrupt();
  PyErr_Clear();
}

void Supervision::check_in() {
  const HeldGil gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  if (activity.name == nullptr || make_bar == nullptr) return;
  if (!bar_) bar_ = py::handle(make_bar)();
  bar_.attr("show")(activity.name, activity.done, activity.total, activity.iterations,
                    activity.residual, activity.target);
}

void define_supervision(py::module_& module) {
  main_thread =
      py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
  // The thread that forks is the child's main one.
  pthread_atfork(nullptr, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
  module.def("show_progress_by", [](py::object maker) { make_bar = maker.release().ptr(); });
}

}  // namespace sparsa::python
