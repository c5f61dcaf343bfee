// Python functions that a solve calls.
//
// The library only borrows them. The package's Solver owns them, where the garbage collector can
// see a cycle, and so no Python object is ever released without the GIL.
#pragma once

#include <pybind11/pybind11.h>

#include <sparsa/solver.hpp>

namespace sparsa::python {

/// Calls `function(x, y)` with two 2-D Arrays, which are valid only during the call.
LinearOperator::Function calling_operator(pybind11::handle function);

/// Calls `callback(iterations, residual)` for a bool. Empty if that is None.
std::function<bool(const Progress&)> calling_progress(pybind11::handle callback);

/// Calls `observer(iterations, residual, x)` with a 2-D Array, which is valid only during the call.
Observer calling_observer(pybind11::handle observer);

}  // namespace sparsa::python
