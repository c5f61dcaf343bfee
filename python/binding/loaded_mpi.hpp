// The MPI that mpi4py has loaded.
#pragma once

#include <map>
#include <string>

#include "mpi/transport.hpp"

namespace sparsa::python {

/// `module` is the file of mpi4py's extension, among whose dependencies the functions are found.
detail::MpiLibrary loaded_mpi(const std::string& module,
                              const std::map<std::string, std::intptr_t>& facts);

}  // namespace sparsa::python
