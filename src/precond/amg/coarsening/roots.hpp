// Aggregates that cross ranks. Each belongs to the rank of its root. All calls are collective.
#pragma once

#include <unordered_map>

#include "comm/halo.hpp"
#include "precond/amg/coarsening/aggregation.hpp"

namespace sparsa::detail {

/// While they grow, an aggregate has its root's number as a node. A root that is not even a ghost
/// gets one after the ghosts.
class Roots {
 public:
  explicit Roots(HaloPtr nodes);

  /// Brings the ghosts up to date in an int for each node: a root, or something negative.
  void share(const Buffer& aggregates);
  /// Extends an Index for each own node, the number of a root among `count`, to the other ranks'
  /// roots. Returns the numbering of the next level that those are in.
  std::shared_ptr<const Numbering> extend(Buffer& numbers, Index count) const;

 private:
  HaloPtr nodes_;
  /// The names of those that other ranks own, and the way back.
  std::vector<Index> foreign_;
  std::unordered_map<Index, int> numbers_;
};

/// All the members of a rank's aggregates: its own nodes, and the rest as ghosts.
struct Members {
  /// With a matrix that is not divided, the halo is null.
  Members(const BlockMatrix& a, const Aggregates& aggregates);

  HaloPtr halo;
  Index count;
  /// An int for each. A node that is in none of the rank's aggregates has one that is out of range.
  Buffer aggregate_of;
};

}  // namespace sparsa::detail
