// Scan and sort, on either back end.
#pragma once

#include "device/buffer.hpp"

namespace sparsa::detail {

/// `counts` has room for count + 1 Index values, of which the first `count` are set. Each becomes
/// the sum of those before it, and the last, the total, is returned.
Index scan(const Buffer& counts, Index count);

/// The same, without the wait for the total.
void queue_scan(const Buffer& counts, Index count);

/// int keys and Index values.
struct SortedPairs {
  Buffer keys;
  Buffer values;
};

/// A stable sort by keys that, read as unsigned, lie below `limit`. Without `values`, each key
/// carries its position.
SortedPairs sort_pairs(const Buffer& keys, const Buffer& values, Index count, Index limit);

}  // namespace sparsa::detail
