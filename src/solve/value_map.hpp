// How a caller's matrix, its later values and its vectors reach a solver or a preconditioner.
#pragma once

#include <optional>
#include <sparsa/sparse.hpp>

#include "dense/views.hpp"
#include "sparse/assembly.hpp"

namespace sparsa::detail {

void check_square(const Csr& a);

/// Throws unless these are the arguments of a solve with a matrix of this size and type.
void check_solve(ConstView b, View x, std::optional<ConstView> x0, Index rows, Dtype dtype);

/// Turns new values into the stored ones: packed, on the matrix's device, of its type. Those that
/// are so already are not copied; the others are valid until the next call.
class ValueMap {
 public:
  explicit ValueMap(const Csr& a);

  const Pattern& pattern() const { return *pattern_; }
  Dtype dtype() const { return dtype_; }

  /// From a list in the order that Csr::with_values takes.
  ConstView stored(ConstView values);
  /// From a matrix, which must have the same pattern.
  ConstView stored(const Csr& a);
  /// The reverse: a matrix with a copy of these stored values, which takes new values in the same
  /// order as the original.
  Csr matrix(ConstView stored) const;

 private:
  ConstView ready(ConstView values, Block& room) const;

  PatternPtr pattern_;
  Dtype dtype_;
  Assembly assembly_;
  Block given_;
  Block stored_;
};

}  // namespace sparsa::detail
