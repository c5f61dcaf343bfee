// From entries in any order to CSR, on the device where they are.
#pragma once

#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// How the caller's list of values becomes the stored one.
struct Assembly {
  /// The length of the caller's list.
  Index given = 0;
  /// Its positions in CSR order; null if that is its own order and it has no duplicates.
  Buffer order;
  /// Where each stored entry's duplicates start in `order`; null if there are none.
  Buffer starts;
  /// The caller's list may have exactly this many extra values at its end, which are ignored.
  Index spare = 0;

  Assembly on(Device device) const { return {given, order.on(device), starts.on(device), spare}; }

  /// Fills `stored` from a valid list, which may have any stride, type and device.
  void apply(ConstView values, View stored) const;
  /// That `values` is a valid list for a matrix of this type. Returns it without its spare end.
  ConstView check(ConstView values, Dtype dtype) const;
};

struct Assembled {
  PatternPtr pattern;
  Assembly assembly;
};

/// From int indices that are in range.
Assembled assemble_triplets(Index rows, Index cols, Index count, const Buffer& row_indices,
                            const Buffer& col_indices);

/// From a caller's CSR arrays, which are validated.
Assembled import_csr(Index rows, Index cols, ConstView columns, ConstView offsets, int base);

/// A caller's indices as ints from 0, validated against `limit`.
Buffer import_indices(ConstView indices, const char* name, Index limit, int base);

/// What every constructor checks first.
void check_construction(Index rows, Index cols, ConstView values, int base);
void check_dimensions(Index rows, Index cols);
/// That it is a vector of integers on the device of `values`.
void check_index_array(ConstView indices, const char* name, ConstView values);

/// The Index positions at which `marks` is 1, followed by `count`; and how many are marked. `marks`
/// has count + 1 elements, and is overwritten.
std::pair<Buffer, Index> list_marked(const Buffer& marks, Index count);

}  // namespace sparsa::detail
