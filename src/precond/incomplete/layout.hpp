// Where the entries of an incomplete factorisation go.
#pragma once

#include "precond/incomplete/kernels/node_runs.hpp"
#include "precond/single_level.hpp"
#include "sparse/trsv/levels.hpp"

namespace sparsa::detail {

/// Rows sorted into independent sets.
struct RowGroups {
  /// The int group of each row.
  Buffer group;
  int count = 0;
};

/// The levels of a symmetric pattern's lower triangle, found on its device. Gives no groups if
/// there are well over `most`, or the first levels are so narrow that there would be.
RowGroups find_few_levels(const Pattern& graph, int most);
/// A deterministic colouring, likewise. Gives no groups if the pattern has a dense part of over
/// about a thousand rows.
RowGroups find_colours(const Pattern& graph);

/// Which nodes are joined, by an entry of the pattern or of its transpose. Each is to itself.
struct NodeGraph {
  NodeGraph(const PatternPtr& given, kernels::NodeRuns nodes);

  kernels::NodeRuns nodes;
  PatternPtr pattern;
  /// Whether each row was one run of columns, so that the natural order causes no fill.
  bool is_band;
};

/// Its rows are the graph's nodes.
struct FactorLayout {
  /// The order `flow` comes with its groups.
  FactorLayout(const NodeGraph& graph, RowOrder asked, int level = 0, RowGroups groups = {});

  /// "7 colours".
  std::string summary() const;

  kernels::NodeRuns nodes;
  int level;
  /// The graph with its fill, in the order of the factorisation.
  PatternPtr pattern;
  /// The Index row given for each row here, and the int place of each given row. Null if the rows
  /// have not moved.
  Buffer old_rows;
  Buffer places;
  RowOrder order;
  std::shared_ptr<const Levels> lower;
  std::shared_ptr<const Levels> upper;

 private:
  /// Returns the first row of each group, and then the end.
  std::vector<int> sort_rows(const RowGroups& groups);
};

/// Takes each row of a packed block to its int place, or back.
void move_vector_rows(const Buffer& places, ConstView from, View to, bool back);

}  // namespace sparsa::detail
