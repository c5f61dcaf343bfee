// The fields into which a caller's labels divide the unknowns.
#pragma once

#include "analysis/saddle_point.hpp"
#include "precond/tree/type.hpp"

namespace sparsa::detail {

extern const Parameter fields_parameter;

/// All that makes one is collective.
struct FieldLabels {
  static constexpr int most = 32;

  /// Without any, `numbers` is null. Throws ValueError, naming `key`, for too large a label
  /// or too many fields.
  FieldLabels(const Block& labels, const std::string& key, const HaloPtr& halo);
  /// From the node's parameter, or else from the hints.
  FieldLabels(const NodeSpec& node, const NodeSetup& setup);

  /// A bit for each field that is mostly constraints; 0 if all or none are.
  unsigned constraints(MatrixView a, const Analysis& analysis) const;

  /// The labels that some rank has, in rising order.
  std::vector<Index> names;
  /// For each of a rank's rows, the int place of its label among those.
  Buffer numbers;
};

}  // namespace sparsa::detail
