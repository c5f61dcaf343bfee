// What the caller says of a system beside its matrix. Each is empty unless it was given.
#pragma once

#include "operator/derivation.hpp"

namespace sparsa::detail {

/// On the matrix's device.
struct Hints {
  /// A whole number for each of the rank's rows, as float64.
  Block fields;
  /// Edges by vertices, of the matrix's type.
  Divided gradient;
  /// A float64 row of 2 or 3 for each node or vertex.
  Block coordinates;
};

}  // namespace sparsa::detail
