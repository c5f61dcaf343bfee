// Between the caller's units and those of the scaled matrix that is factored.
#pragma once

#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// Row i of the result, which may be A, is A's row `row_of[i]`, scaled. Null leaves rows in place.
template <class W>
struct ScaleMatchedRows {
  CsrRef<W> a;
  const int* row_of;
  const double* rows;
  const double* columns;
  const Index* offsets;
  W* values;

  SPARSA_INLINE void operator()(Cell at) const {
    const Index from = row_of != nullptr ? row_of[at.row] : at.row;
    W* to = values + (offsets[at.row] - a.begin(from));
    for (Index k = a.begin(from) + at.lane; k < a.end(from); k += at.lanes) {
      to[k] = columns[a.columns[k]] * (rows[at.row] * a.values[k]);
    }
  }
};

/// Marks the rows whose diagonal entry is too small for a pivot.
template <class W>
struct MarkWeakRows {
  enum { weak_rows };
  using Totals = TotalsOf<1>;
  CsrRef<W> a;
  char* weak;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    double largest = 0;
    for (Index k = a.begin(at.row) + at.lane; k < a.end(at.row); k += at.lanes) {
      largest = larger(largest, largest_part(a.values[k]));
    }
    largest = at.max(largest);
    if (at.lane != 0) return;
    weak[at.row] = largest > 1e3 * largest_part(a.entry(at.row, static_cast<int>(at.row))) ? 1 : 0;
    totals.add(weak_rows, weak[at.row]);
  }
};

/// One side's scales, of which the first may be null, and the caller's line for each of ours.
struct SideScales {
  const double* first;
  const double* second;
  const int* line_of;

  template <class W>
  SPARSA_INLINE W operator()(Index i, W value) const {
    return second[i] * (first != nullptr ? first[i] * value : value);
  }
  SPARSA_INLINE Index outer(Index i) const { return line_of != nullptr ? line_of[i] : i; }
};

/// Scales a strided block into a column-major one in double precision, or back.
template <class T>
struct ScaleSide {
  SideScales scales;
  T* outer;
  Index row_stride;
  Index column_stride;
  Wide<T>* inner;
  Index rows;
  bool inward;

  SPARSA_INLINE void operator()(Index k) const {
    const Index column = k < rows ? 0 : k / rows;
    const Index i = k - column * rows;
    T& element = outer[scales.outer(i) * row_stride + column * column_stride];
    if (inward) {
      inner[k] = scales(i, widen(element));
    } else {
      element = convert<T>(scales(i, inner[k]));
    }
  }
};

}  // namespace sparsa::kernels
