// The GIL, signals and exceptions.
#pragma once

#include <pybind11/pybind11.h>
#include <unistd.h>

#include <cstring>
#include <sparsa/error.hpp>

#include "core/poll.hpp"

namespace sparsa::python {

/// Runs a call of Python's C interface that may wait for the GIL. An exiting Python before 3.14
/// unwinds a daemon thread from there, which would abort the process. Wait for its end instead, as
/// later versions do.
template <class Call>
auto unless_exiting(const Call& call) {
  try {
    return call();
  } catch (...) {
    for (;;) pause();
  }
}

/// Supervises this thread's work during its life. On the main thread, work that lasts throws what a
/// signal's handler raises, and shows its progress. Its life ends with the GIL held.
class Supervision : detail::Supervisor {
 public:
  Supervision();
  Supervision(const Supervision&) = delete;
  Supervision& operator=(const Supervision&) = delete;
  ~Supervision();

 private:
  void check_in();

  detail::Supervisor* outer_;
  /// The package's progress bar, once there has been something to show.
  pybind11::object bar_;
};

void define_supervision(pybind11::module_& module);

/// Lets other Python threads run during its life, and Ctrl-C end the work.
class ReleasedGil {
 public:
  ReleasedGil() : state_(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() {
    unless_exiting([this] { PyEval_RestoreThread(state_); });
  }

 private:
  Supervision supervision_;
  PyThreadState* state_;
};

/// Takes back, during its life, the GIL that this thread released.
class HeldGil {
 public:
  HeldGil() : state_(unless_exiting([] { return PyGILState_Ensure(); })) {}
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;
  ~HeldGil() { PyGILState_Release(state_); }

 private:
  /// Python looks for signals itself while it runs.
  detail::Uninterrupted meanwhile_;
  PyGILState_STATE state_;
};

/// A message may quote a file's name or content, which need not be UTF-8.
inline pybind11::object message_of(const Error& error) {
  const char* text = error.what();
  PyObject* message =
      PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(std::strlen(text)), "backslashreplace");
  if (message == nullptr) throw pybind11::error_already_set();
  return pybind11::reinterpret_steal<pybind11::object>(message);
}

inline void define_errors(pybind11::module_& module) {
  static PyObject* const device_error = PyErr_NewExceptionWithDoc(
      "sparsa.DeviceError", "A GPU that was asked for is not there, or a call to it failed.",
      PyExc_RuntimeError, nullptr);
  module.attr("DeviceError") = pybind11::handle(device_error);
  pybind11::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const ValueError& error) {
      PyErr_SetObject(PyExc_ValueError, message_of(error).ptr());
    } catch (const TypeError& error) {
      PyErr_SetObject(PyExc_TypeError, message_of(error).ptr());
    } catch (const MemoryError& error) {
      PyErr_SetObject(PyExc_MemoryError, message_of(error).ptr());
    } catch (const DeviceError& error) {
      PyErr_SetObject(device_error, message_of(error).ptr());
    } catch (const FileError& error) {
      // OSError's constructor picks the subclass from the number.
      const auto raised = pybind11::handle(PyExc_OSError)(error.error_number(), message_of(error));
      PyErr_SetObject(pybind11::type::handle_of(raised).ptr(), raised.ptr());
    }
  });
}

}  // namespace sparsa::python
