// One rank's rows of a matrix, and after them copies of some that other ranks hold.
#pragma once

#include "comm/rows.hpp"

namespace sparsa::detail {

class Overlap {
 public:
  /// Collective. It takes the rows that are ghosts of `rows`. If it is to be `square`, those are
  /// the ghosts of `columns` too, and it has a row for each of its columns, though some are empty.
  Overlap(const Pattern& own, const Numbering& columns, HaloPtr rows, bool square = false);

  /// The rank's own entries keep their places.
  const PatternPtr& pattern() const { return pattern_; }
  const Numbering& columns() const { return columns_; }

  /// Collective. From the values of the rank's own rows.
  Buffer values(const Buffer& own, BlockShape shape) const;

 private:
  HaloPtr rows_;
  Numbering columns_;
  PatternPtr pattern_;
  Picking packing_;
  Picking unpacking_;
  /// They count entries.
  Peers targets_;
  Peers sources_;
};

/// Collective. For a matrix with these columns: a halo of its rows, in which each rank has as
/// ghosts the rows that have an entry in one of its own columns.
HaloPtr rows_reaching_owners(const Pattern& a, const Numbering& columns);

}  // namespace sparsa::detail
