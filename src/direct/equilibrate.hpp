// A matrix on the host, made ready to be factored.
#pragma once

#include <vector>

#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// diag(rows) A diag(columns), whose lines have 1-norms near 1. The scales are powers of two.
struct Equilibrated {
  Matrix matrix;
  std::vector<double> rows;
  std::vector<double> columns;

  /// For a matrix that has rows.
  bool spans_decades() const;
};

/// A Hermitian matrix stays Hermitian. For others, a few passes may leave a badly scaled similarity
/// D A D^-1, which misleads pivoting. `thorough` takes hundreds, and removes that too.
Equilibrated equilibrate(const Matrix& a, bool hermitian, bool thorough = false);

/// The rows of an equilibrated matrix whose diagonal entry is too small for a pivot.
std::vector<bool> weak_diagonals(const Matrix& a);

/// Those that hold only zeros.
struct EmptyLines {
  std::vector<int> rows;
  std::vector<int> columns;
};
EmptyLines empty_lines(const Matrix& a);

}  // namespace sparsa::detail
