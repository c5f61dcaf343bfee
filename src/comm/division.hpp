// Halo operations for code that runs on one device or on many ranks. With a null halo, which stands
// for one device, they do nothing. Otherwise they are collective.
#pragma once

#include <memory>

#include "dense/views.hpp"
#include "device/kernels/names.hpp"
#include "device/launch.hpp"

namespace sparsa::detail {

struct Numbering;
class Halo;
using HaloPtr = std::shared_ptr<const Halo>;

/// Brings the ghosts up to date in an array that has room for them after the rank's own items.
void share(const HaloPtr& halo, const Buffer& items, Index bytes_each);
/// A copy of the rank's own items, and then the ghosts.
Buffer with_ghosts(const HaloPtr& halo, const Buffer& items, Index bytes_each);
/// The same for a block with so many rows to an item, whose view keeps its shape. It may be empty.
Block with_ghosts(const HaloPtr& halo, const Block& items, int rows_each = 1);

/// As Channel::all_reduce.
void combine(const HaloPtr& halo, double* values, Index count, Index sums);

template <int Sums, int Maxima>
kernels::TotalsOf<Sums, Maxima> over_ranks(const HaloPtr& halo,
                                           kernels::TotalsOf<Sums, Maxima> totals) {
  combine(halo, totals.value, Sums + Maxima, Sums);
  return totals;
}

template <class Number>
Number sum_over(const HaloPtr& halo, Number own) {
  auto value = static_cast<double>(own);
  combine(halo, &value, 1, 1);
  return static_cast<Number>(value);
}

template <class Number>
Number most_over(const HaloPtr& halo, Number own) {
  auto value = static_cast<double>(own);
  combine(halo, &value, 1, 0);
  return static_cast<Number>(value);
}

/// These two need no other rank.
Reducer reducer_of(const HaloPtr& halo);
kernels::NamesRef names_of(const HaloPtr& halo);

}  // namespace sparsa::detail
