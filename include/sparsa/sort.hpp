// A stable sort in place, with the same result on every device.
#pragma once

#include <sparsa/view.hpp>

namespace sparsa {

enum class SortOrder { ascending, descending };

/// Sorts a vector of uint32, int32 or float32. Equal keys keep their order and their bits. As in
/// NumPy, -0 equals +0, and NaNs equal one another and exceed every number.
SPARSA_API void sort(View keys, SortOrder order = SortOrder::ascending);

/// The same, and each value moves with its key. `values` is a vector of any type on the keys'
/// device, and lies apart from them.
SPARSA_API void sort(View keys, View values, SortOrder order = SortOrder::ascending);

}  // namespace sparsa
