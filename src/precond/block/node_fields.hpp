// Finding nodes of several unknowns, and the elliptic one among those. Across ranks all calls are
// collective.
#pragma once

#include <optional>

#include "analysis/analysis.hpp"
#include "operator/derivation.hpp"

namespace sparsa::detail {

/// How the unknowns form nodes.
struct NodeNumbering {
  enum class Kind { by_node, by_field, labelled };

  /// With `by_field`, each rank numbers its own unknowns so.
  Kind kind = Kind::by_node;
  int size = 0;
  /// If `labelled`: each of the rank's unknowns' global index, were they numbered by node.
  std::vector<Index> names = {};
};

/// The k-th unknown of each label forms node k, and the fields are in the labels' order. None
/// unless there are 2 to 16 labels, each as frequent as the others.
std::optional<NodeNumbering> nodes_from_labels(const Block& labels, const HaloPtr& halo);

/// Those that a sample of the pattern allows, by rising size. `stated` is 0, or the only one.
std::vector<NodeNumbering> guess_nodes(MatrixView a, const HaloPtr& halo, int stated);

/// The permutation Q for which Q^T A Q is numbered by node, with whole nodes on each rank. None if
/// A is already.
std::optional<Divided> renumbering(const Divided& a, const NodeNumbering& nodes);

struct EllipticField {
  int field = 0;
  /// From 0 to 1, where diffusion has nearly 1: for this field, and for the next.
  double strength = 0;
  double runner_up = 0;

  double lead() const { return strength - runner_up; }
  bool is_alone() const;
};

/// From a sample of the nodes.
EllipticField find_elliptic_field(MatrixView a, const HaloPtr& halo, const NodeNumbering& nodes);

}  // namespace sparsa::detail
