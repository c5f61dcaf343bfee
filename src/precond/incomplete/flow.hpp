// The order of a flow, in which the matrix of upwinded advection is triangular or nearly so.
#pragma once

#include "analysis/analysis.hpp"
#include "precond/incomplete/layout.hpp"

namespace sparsa::detail {

struct FlowSurvey {
  /// The smallest size of node between which the couplings are strong and go one way; or 0.
  int node_size = 0;
  /// The share of those couplings that goes both ways.
  double diffusion = 1;
};

/// From a sample of the rows, of which the first has this global index. With a halo it is
/// collective.
FlowSurvey survey_flow(MatrixView a, Index first_row, const HaloPtr& halo = nullptr);

struct FlowOrder {
  /// The levels of the graph in that order.
  RowGroups groups;
  /// Whether some node had to precede one that is upstream of it.
  bool recirculates = false;
};

/// Found on the host.
FlowOrder order_by_flow(const Matrix& a, const NodeGraph& graph);

/// The mean share of a row's couplings to other nodes that these groups put above the diagonal.
double backflow(const Matrix& a, kernels::NodeRuns nodes, const RowGroups& groups);

}  // namespace sparsa::detail
