// Kernels that find on which connected parts of a matrix some vectors are null, and make a basis of
// them. A piece is one vector on one part; it is numbered part * vectors + vector.
#pragma once

#include "device/kernels/lower_to.hpp"
#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// The columns, but with each stored zero moved to the diagonal, where it joins nothing.
template <class T>
struct LinkColumns {
  CsrRef<T> a;
  int* columns;

  SPARSA_INLINE void operator()(Cell at) const {
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      columns[p] = a.values[p] == T{} ? static_cast<int>(at.row) : a.columns[p];
    }
  }
};

template <class W>
struct PiecesRef {
  /// Each byte of the shift of a piece that is all zero.
  static constexpr unsigned char blank_byte = 0x7f;
  static constexpr int blank = 0x7f7f7f7f;

  /// Row-major, or null for a vector of ones.
  const W* vectors;
  int count;
  /// Each row's part.
  const int* labels;
  /// For each piece, the power of two that brings its largest element near 1.
  int* shifts;

  SPARSA_INLINE W element(Index row, int vector) const {
    return vectors != nullptr ? vectors[row * count + vector] : convert<W>(1.0);
  }
  SPARSA_INLINE int piece(Index row, int vector) const { return labels[row] * count + vector; }
  SPARSA_INLINE double scale(int piece) const {
    return shifts[piece] == blank ? 0 : ::scalbn(1.0, shifts[piece]);
  }
};

template <class W>
struct FindShifts {
  PiecesRef<W> pieces;

  SPARSA_INLINE void operator()(Cell at) const {
    const double size = largest_part(pieces.element(at.row, at.column));
    if (size == 0) return;
    const int shift = smaller(1000, larger(-1000, -::ilogb(size)));
    lower_to(pieces.shifts + pieces.piece(at.row, at.column), shift);
  }
};

/// Lowers `null` to 0 for each piece that A does not annihilate, row by row to within `tolerance`
/// times the row's norm; and otherwise to 1. But if `tentative`, a row whose sum is about an ulp of
/// its diagonal or more leaves `null` unchanged. A small diagonal shift does that to every row,
/// which rounding does not.
template <class T>
struct TestPieces {
  CsrRef<T> a;
  const double* weights;
  PiecesRef<Wide<T>> pieces;
  double tolerance;
  bool tentative;
  const T* diagonal;
  int* null;

  SPARSA_INLINE void operator()(Cell at) const {
    Wide<T> sum{};
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      sum += widen(a.values[p]) * pieces.element(a.columns[p], at.column);
    }
    sum = at.sum(sum);
    if (at.lane != 0) return;
    const int piece = pieces.piece(at.row, at.column);
    const double scale = pieces.scale(piece);
    const bool vanishes = scale > 0 && weights[at.row] * largest_part(sum) * scale <= tolerance;
    const double centre = real_part(diagonal[at.row]);
    const double unit =
        (sizeof(Real<T>) == sizeof(float) ? 0x1p-23 : 0x1p-52) / unit_scale(::fabs(centre));
    const bool shifted = tentative && (centre < 0 ? -1 : 1) * real_part(sum) > 0.75 * unit;
    if (!vanishes || !shifted) lower_to(null + piece, vanishes ? 1 : 0);
  }
};

/// A piece whose rows all were shifted is not null.
struct ClearShifted {
  int* null;
  SPARSA_INLINE void operator()(Index piece) const { null[piece] = null[piece] == 1 ? 1 : 0; }
};

/// The pattern with a column for each piece: each row holds the pieces of its part.
struct PlacePieces {
  const int* labels;
  Index* offsets;
  int* columns;

  SPARSA_INLINE void operator()(Cell at) const {
    columns[at.index()] = labels[at.row] * at.columns + at.column;
    if (at.column != 0) return;
    if (at.row == 0) offsets[0] = 0;
    offsets[at.row + 1] = (at.row + 1) * at.columns;
  }
};

/// u = one vector's null pieces, scaled
template <class W>
struct PickPieces {
  PiecesRef<W> pieces;
  const int* null;
  int vector;
  W* u;

  SPARSA_INLINE void operator()(Index row) const {
    const int piece = pieces.piece(row, vector);
    u[row] = null[piece] != 0 ? pieces.scale(piece) * pieces.element(row, vector) : W{};
  }
};

/// Brings each piece of u to unit norm, or to zero if its square is not above `least`.
template <class W>
struct NormalizePieces {
  PiecesRef<W> pieces;
  const W* squares;
  int vector;
  double least;
  W* u;

  SPARSA_INLINE void operator()(Index row) const {
    const double square = real_part(squares[pieces.piece(row, vector)]);
    u[row] = square > least ? 1 / ::sqrt(square) * u[row] : W{};
  }
};

}  // namespace sparsa::kernels
