// Refusing a product that is too large, before the time or the memory is spent. A host that
// overcommits would grant the memory, and end the process when it is touched.
#pragma once

#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// The entries of this size that the device's whole memory holds.
Index product_room(Device device, Index entry_bytes);

/// Throws MemoryError if a product that has at least this many entries is past that.
void check_product_fits(Device device, Index entries, Index entry_bytes);

/// The same for a lower bound on the entries of A B.
void check_product_may_fit(const Pattern& a, const Pattern& b, Index entry_bytes);

/// A buffer whose MemoryError names the product's size.
Buffer allocate_entries(Device device, Index entries, Index element_bytes);

}  // namespace sparsa::detail
