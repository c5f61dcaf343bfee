// Cutting and renumbering one rank's rows. Their values may be blocks, as sparse/kernels/blocks.hpp
// lays them out.
#pragma once

#include "comm/halo.hpp"

namespace sparsa::detail {

struct BlockShape {
  Index element_bytes;
  int height = 1;
  int width = 1;

  Index bytes() const { return element_bytes * height * width; }
};

/// How some rows are made from others, as kernels::PickBlocks describes it.
struct Picking {
  Index count = 0;
  Index entries = 0;
  Buffer from_offsets;
  Buffer to_offsets;
  Buffer rows;
  Buffer shifts;
  Buffer slots;
  Buffer wraps = {};

  void copy(const void* from, void* to, BlockShape shape) const;
  Buffer copy(const Buffer& from, BlockShape shape) const;
};

/// Every row's entries before a column.
Picking heads_of(const Pattern& a, Index column);
/// The entries from a column on, of the rows that `count` ints list.
Picking tails_of(const Pattern& a, Index column, const Buffer& rows, Index count);
/// The same of the rows that have any.
Picking tails_of(const Pattern& a, Index column);
/// Every row, with its entries from column `middle` up to `end` moved to its start.
Picking rotation_of(const Pattern& a, Index middle, Index end);

/// As kernels::RenumberGhosts.
void renumber(const Buffer& from, Index count, Index first, Index own,
              const std::vector<int>& table, const Buffer& to);

/// A pattern, and the ghosts among its columns.
struct DividedPattern {
  PatternPtr pattern;
  HaloPtr halo;
};

/// Collective. Drops the ghosts that no entry is in. The entries keep their places.
DividedPattern settle_ghosts(const PatternPtr& a, const Numbering& columns);

/// With empty rows for the ghosts.
PatternPtr made_square(const Pattern& a);

}  // namespace sparsa::detail
