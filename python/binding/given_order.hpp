// The order in which a Csr's `with_values` takes its values, which a pickle has to keep.
#pragma once

#include <sparsa/sparse.hpp>
#include <vector>

namespace sparsa::python {

/// For each value that `with_values` takes, the position in `values()` to which it adds. Empty if
/// the two orders are one.
std::vector<Index> stored_positions(const Csr& a);

}  // namespace sparsa::python
