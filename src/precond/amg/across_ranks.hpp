// What the set-up needs beyond its kernels where rows are divided among ranks. All is collective.
#pragma once

#include "comm/new_numbers.hpp"
#include "comm/overlap.hpp"
#include "precond/amg/coarsening/block_matrix.hpp"

namespace sparsa::detail {

inline BlockShape shape_of(const BlockMatrix& a) { return {size_of(a.dtype), a.height, a.width}; }

/// Extends the ghosts to whole nodes. Returns the renumbered pattern and the nodes' halo.
DividedPattern complete_nodes(const PatternPtr& pattern, const Halo& unknowns, int size);

/// With the rows of other ranks that the overlap, if there is one, adds to its own.
BlockMatrix with_rows(const BlockMatrix& a, const std::optional<Overlap>& overlap);

/// A matrix whose columns are numbered so, with its halo.
BlockMatrix settled(BlockMatrix a, const Numbering& columns);

/// Each node's number on the next level.
class CoarseNumbers : public NewNumbers {
 public:
  using NewNumbers::NewNumbers;

  /// Of a prolongator that has them as its columns.
  BlockMatrix finish(const BlockMatrix& p) const {
    return numbering() ? settled(p, *numbering()) : p;
  }
};

/// As detect_block_size, from some of a rank's rows, whose first may lie within a node. It needs no
/// other rank.
int detect_cut_block_size(const Pattern& pattern, const Numbering& unknowns);

/// Where each rank's items start, if they are divided evenly among so many ranks.
std::vector<Index> even_starts(const Numbering& old, int holders);
/// The identity, as a prolongator from the same nodes in another division.
BlockMatrix relocation(const BlockMatrix& a, std::vector<Index> starts);
/// A block that has a row for each unknown, moved by the adjoint of that.
Block relocated(const BlockMatrix& r, const Block& rows);

}  // namespace sparsa::detail
