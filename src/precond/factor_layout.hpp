// Where the entries of an incomplete factorisation go, which depends on the pattern alone.
#pragma once

#include "precond/single_level.hpp"
#include "sparse/trsv/levels.hpp"

namespace sparsa::detail {

/// Rows sorted into groups, within which none is joined to another.
struct RowGroups {
  /// The int group of each row.
  Buffer group;
  int count = 0;
};

/// Each works on the device of a symmetric pattern, and gives no groups if it gives up: this, if
/// the levels of the lower triangle are well over `most`, or the first ones far too narrow for
/// that;
RowGroups find_few_levels(const Pattern& graph, int most);
/// and this, if the pattern has a dense part of over about a thousand rows. It repeats.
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
