// A guess at the size of a matrix's factors that needs no ordering.
#pragma once

#include <optional>

#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// Of one real triangular factor.
struct FillGuess {
  double entries = 0;
  double flops = 0;
  /// Whether it is a line or a sheet.
  bool flat = false;
  /// Whether every row is a few steps from every other, as in a social graph.
  bool expands = false;
  /// Whether it has few entries for so quick a growth, as a circuit has. A few long links may then
  /// be the cause, and the guess far too high.
  bool irregular = false;
};

/// Grows a few small balls in the graph of a square matrix. How their surfaces grow
/// with their volumes tells a line from a sheet or a solid, and so the sizes of the separators.
/// Nothing if the rows that it tries lie in small connected parts.
std::optional<FillGuess> guess_fill(const Pattern& a);

}  // namespace sparsa::detail
