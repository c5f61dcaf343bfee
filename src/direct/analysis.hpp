// What the factorisations of one pattern share: an order and its tree, and for a matrix with a poor
// diagonal, a matching. The first values guide these, and later ones are checked against them.
#pragma once

#include "direct/probe.hpp"
#include "direct/symbolic/assembly_tree.hpp"

namespace sparsa::detail {

struct FactorAnalysis {
  /// The matrix's, with its rows in their matched order.
  PatternPtr pattern;
  /// Ints: the matrix's row for each of those. Empty if they are in place.
  Buffer row_of{};
  bool odd_rows = false;
  /// The matching's doubles, in the same order. Empty without one.
  Buffer row_scales{};
  Buffer column_scales{};
  /// Whether the scales keep a symmetry, which a matching of rows does not.
  bool symmetric = true;
  /// The rows less the structural rank, if a matching has shown it.
  int unmatched = 0;
  std::shared_ptr<const AssemblyTree> tree{};

  bool matched() const { return static_cast<bool>(row_scales); }
};

using AnalysisPtr = std::shared_ptr<const FactorAnalysis>;

struct AnalysisRequest {
  /// Whether the factors will have a symmetry.
  bool symmetric = false;
  /// The column to eliminate at each step, or none.
  std::span<const int> permutation{};
};

/// For a square matrix in double precision. It matches only if the diagonal looks too poor.
AnalysisPtr analyse_matrix(const Matrix& a, const Survey& found, const AnalysisRequest& request);
/// `thorough` first finds the natural units of a matrix without a symmetry, which takes long.
AnalysisPtr analyse_matched(const Matrix& a, const AnalysisRequest& request, bool thorough = false);

AnalysisPtr analysis_on(const AnalysisPtr& analysis, Device device);

}  // namespace sparsa::detail
