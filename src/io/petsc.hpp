// Reading PETSc's binary files: big-endian objects, one after another.
#pragma once

#include "io/objects.hpp"
#include "io/source.hpp"

namespace sparsa::detail::io {

/// The bytes of an integer, 4 or 8, in a file that starts so; 0 if it is not PETSc's.
int petsc_integer_bytes(std::string_view head);

/// Its matrices, named A1, A2 and so on, and its vectors, named v1, v2 and so on.
Objects read_petsc(Source& source, int integer_bytes);

}  // namespace sparsa::detail::io
