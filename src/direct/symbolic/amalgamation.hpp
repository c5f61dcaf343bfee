// Relaxed supernodes: which vertices of an elimination tree share a front.
#pragma once

#include "direct/symbolic/assembly_tree.hpp"
#include "direct/symbolic/elimination_tree.hpp"

namespace sparsa::detail {

/// The prices of a device, in flops, and the zeros that may be spent.
struct Relaxation {
  double per_node = 0;
  /// For each entry of the square of a node's update rows.
  double per_update = 0;
  /// A merge that saves time may always add so many zeros.
  Index zeros = 0;
  /// Links of a long chain are merged up to so many pivots, whatever they add.
  int chain_pivots = 0;
};

/// As loose as keeps the padding to a small share of the factor.
Relaxation relaxation_for(const EliminationTree& tree, Processor target);

/// One thread's work space. No supernode spans two parts.
class Amalgamator {
 public:
  /// A vertex, with those below it that have joined it.
  struct Cluster {
    /// Counted from the start of the part; -1 if it is not there.
    int parent;
    int pivots;
    int updates;
    /// The longest path below it, in exact supernodes.
    int height = 0;
    Index zeros = 0;
    int first_child = -1;
    int next_sibling = -1;
    /// A child has continued into it with no padding.
    bool continued = false;
    /// It is in its parent's supernode.
    bool merged = false;
  };

  /// The result has an element for each vertex, and lasts until the next call.
  std::span<const Cluster> merge(const EliminationTree& tree, StepRange part,
                                 const Relaxation& relaxation);

 private:
  void take_children(Cluster& cluster, const Relaxation& relaxation);

  std::vector<Cluster> clusters_;
  /// The top vertex of each vertex's exact supernode.
  std::vector<int> heads_;
  std::vector<std::pair<Index, int>> children_;
};

/// A part without the vertices that are kept.
StepRange eliminated_part(const OrderedGraph& graph, Index part);

}  // namespace sparsa::detail
