// Kernels on the caller's labels of fields, which are whole numbers in float64.
#pragma once

#include "analysis/kernels/saddle_point.hpp"

namespace sparsa::kernels {

/// Finds the least label above one, by its distance under `limit`; and the first that is too large.
struct FindNextLabel {
  enum { next, invalid };
  using Totals = TotalsOf<0, 2>;
  static constexpr double limit = 0x1p50;
  const double* labels;
  double above;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const double label = labels[at.row];
    if (::fabs(label) >= limit) {
      totals.flag(invalid, at.row);
    } else if (label > above) {
      totals.raise(next, limit - label);
    }
  }
};

struct NumberField {
  const double* labels;
  double label;
  int number;
  int* numbers;
  SPARSA_INLINE void operator()(Index i) const {
    if (labels[i] == label) numbers[i] = number;
  }
};

/// Among the coupled rows of one field, those that look like constraints and the others.
struct CountFieldConstraints {
  enum { constraints, others };
  using Totals = TotalsOf<2>;
  const int* numbers;
  int field;
  const RowKind* kinds;
  const int* blocks;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    if (numbers[at.row] != field || kinds[at.row] != RowKind::coupled) return;
    totals.add(constraints, blocks[at.row] != first_block);
    totals.add(others, blocks[at.row] == first_block);
  }
};

/// The second block is the fields whose bits are set. `guessed` may be null, or gives the border.
struct LabelByField {
  const int* numbers;
  unsigned second;
  const int* guessed;
  int* blocks;

  SPARSA_INLINE void operator()(Index i) const {
    blocks[i] = guessed != nullptr && guessed[i] == border_block ? border_block
                : (second >> numbers[i] & 1U) != 0               ? second_block
                                                                 : first_block;
  }
};

}  // namespace sparsa::kernels
