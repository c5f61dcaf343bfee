// What a solver learns of its matrix before it chooses a method.
#pragma once

#include "analysis/kernels/analysis.hpp"
#include "comm/division.hpp"
#include "dense/views.hpp"
#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// A matrix whose packed values, on the pattern's device, may be a caller's.
struct MatrixView {
  MatrixView(const Pattern& pattern, ConstView values) : pattern(pattern), values(values) {}
  MatrixView(const Matrix& a) : MatrixView(*a.pattern, a.value_view()) {}

  template <class T>
  kernels::CsrRef<T> ref() const {
    return {pattern.ref(), static_cast<const T*>(values.data)};
  }
  /// "the entry at row 1, column 2 (from 0) is 3".
  std::string entry_text(Index entry, const HaloPtr& halo = nullptr) const;

  const Pattern& pattern;
  ConstView values;
};

/// They are those over all ranks. Each position is the first of its kind, or -1. kernels::RowKind
/// names the kinds of row.
struct MatrixProperties {
  Index dirichlet_row = -1;
  Index empty_row = -1;
  /// Among coupled rows.
  Index zero_diagonal_row = -1;
  Index positive_diagonal_row = -1;
  Index negative_diagonal_row = -1;
  /// An entry that is not the conjugate of its mirror image, to within rounding. The columns of
  /// Dirichlet rows do not count.
  Index asymmetric_entry = -1;
  /// Its `entry_text`, if the matrix is divided: the position then only says that there is one.
  std::string asymmetry;
  /// Whether it equals its transpose, in the same sense. For a real matrix that is `hermitian`.
  bool symmetric = true;
  /// Whether it is Hermitian to the last bit, those columns included.
  bool self_adjoint = false;
  /// For an adjoint: the rows that count as Dirichlet rows have lone columns instead, so that their
  /// unknowns follow from the others.
  bool dirichlet_rows_last = false;
  /// The largest ratio of a row's off-diagonal magnitudes, summed, to its diagonal's magnitude.
  double coupling = 0;
  /// The largest margin of diagonal dominance in a row, as a fraction of its diagonal.
  double dominance = 0;
  /// The fraction of rows whose sum differs in sign from their diagonal; and roughly the fraction
  /// whose sum is over a hundredth of their norm.
  double opposed_share = 0;
  double unbalanced_share = 0;
  /// The fraction of rows whose coupling exceeds that of scalar diffusion. It is infinite if one of
  /// them is unbalanced too, as where two basis functions nearly coincide.
  double outweighed_share = 0;
  /// The largest norm of a coupled row, and that over the least.
  double largest_norm = 0;
  double row_spread = 1;
  /// The same without penalty rows, unless it is small anyway.
  double contrast = 1;
  /// Whether some row does not sum to zero; and whether one that does may be the first of a
  /// connected part, without which no part has a constant null vector.
  bool has_open_row = true;
  bool has_closed_head = false;
  /// Hashes of the set of rows that are not coupled, and of that of the zeros stored beside the
  /// diagonal, which is 0 only if there are none.
  double lone_rows = 0;
  double stored_zeros = 0;

  /// Whether the residual's norm hides errors in the small rows.
  bool has_uneven_rows() const { return row_spread > 1e6; }
  bool hermitian() const { return asymmetric_entry < 0; }
  bool complex_symmetric() const { return symmetric && !hermitian(); }
  bool has_one_sign() const {
    return zero_diagonal_row < 0 && (positive_diagonal_row < 0 || negative_diagonal_row < 0);
  }
  /// Whether CG with Jacobi gains eight digits in at most about 40 iterations.
  bool dominant() const { return zero_diagonal_row < 0 && coupling <= 0.9; }
  double sign() const { return negative_diagonal_row >= 0 ? -1 : 1; }
};

/// Whether a preconditioner for one matrix can serve the other at all.
inline bool same_structure(const MatrixProperties& a, const MatrixProperties& b) {
  return a.hermitian() == b.hermitian() && a.complex_symmetric() == b.complex_symmetric() &&
         a.has_one_sign() == b.has_one_sign() && a.sign() == b.sign() && a.lone_rows == b.lone_rows;
}

struct Analysis : MatrixProperties {
  Analysis(Device device, Dtype dtype, Index rows, HaloPtr halo = nullptr)
      : halo(std::move(halo)),
        diagonal(device, dtype, rows),
        weights(device, Dtype::float64, rows),
        kinds(Buffer::of<kernels::RowKind>(device, rows)) {}

  /// Inspects a square matrix of this size. Throws ValueError for a value that is not finite.
  void run(MatrixView a);
  /// Instead of `run` for an operator, whose rows are taken to be coupled and of one size.
  void assume_plain();

  /// Of the matrix's columns, if its rows are divided. Then `run` is collective.
  HaloPtr halo;
  Block diagonal;
  /// 1 / the norm of each row.
  Block weights;
  Buffer kinds;
  /// Null until `saddle_point_of` is asked.
  mutable std::shared_ptr<const struct SaddlePoint> saddle_point;
};

inline const char* symmetry_word(Dtype dtype) {
  return is_complex(dtype) ? "Hermitian" : "symmetric";
}

}  // namespace sparsa::detail
