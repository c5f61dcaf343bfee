// Modules and launches.
#pragma once

#include "module.hpp"

namespace sparsa::python {

void define_launches(py::module_& m);

}  // namespace sparsa::python
