// Work on each stored entry that needs its row, shared evenly however long the rows are.
#pragma once

#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// Calls body(row, position) for each entry. A team takes one span of entries.
template <class Body>
struct EachEntry {
  static constexpr int lanes = subgroup_size;
  static constexpr Index span = 512;
  const Index* offsets;
  Index rows;
  Index entries;
  Body body;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index i) const {
    const Index end = smaller(entries, (i + 1) * span);
    Index row = lower_bound(offsets + 1, Index{0}, rows, i * span + 1);
    for (Index p = i * span + team.rank(); p < end; p += Team::size) {
      if (offsets[row + 1] <= p) row = row_from(row + 1, p);
      body(row, p);
    }
  }

 private:
  /// The row of entry p, which is `first` or later. Steps double, to cross runs of empty rows.
  SPARSA_INLINE Index row_from(Index first, Index p) const {
    Index last = first;
    for (Index step = 1; offsets[last + 1] <= p; step *= 2) {
      first = last + 1;
      last = smaller(last + step, rows - 1);
    }
    return lower_bound(offsets + 1, first, last, p + 1);
  }
};

}  // namespace sparsa::kernels
