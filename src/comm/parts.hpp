// The connected parts of a matrix whose rows are divided among ranks.
#pragma once

#include "comm/division.hpp"
#include "sparse/graph/components.hpp"

namespace sparsa::detail {

/// A part belongs to the first rank that it lies on, and is a ghost on the others.
struct DividedParts : ComponentLabels {
  Index own = 0;
  /// Over all ranks.
  Index all = 0;
  /// Of the parts, on the CPU. Null on one device.
  HaloPtr halo = nullptr;

  /// Collective. Each part has so many of the values. Every rank that it lies on gets their sums
  /// over those ranks, or their least.
  void add_up(double* values, Device device, Index each) const;
  void take_least(int* values, Device device, Index each) const;
};

/// Collective. Of a rank's rows, as label_components; which it is if the halo is null.
DividedParts label_parts(const Pattern& rows, const HaloPtr& halo);

}  // namespace sparsa::detail
