// Where the entries of an incomplete factorisation go, which depends on the pattern alone.
#pragma once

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

struct FactorLayout {
  FactorLayout(const PatternPtr& given, RowOrder order);

  /// The given pattern with its transpose and its diagonal, in the order of the factorisation.
  PatternPtr pattern;
  /// The Index row given for each row here, and the int place of each given row. Null if the rows
  /// have not moved.
  Buffer old_rows;
  Buffer places;
  bool multicolour = false;
  std::shared_ptr<const Levels> lower;
  std::shared_ptr<const Levels> upper;

 private:
  void sort_rows(const RowGroups& groups);
};

}  // namespace sparsa::detail
