// Linear combinations of two blocks, with factors for each column.
#pragma once

#include "device/kernels/kernel.hpp"

namespace sparsa::kernels {

/// A weight for each row, or one for all.
struct RowFactors {
  const double* each = nullptr;
  double all = 1;

  SPARSA_INLINE double of(Index row) const { return each != nullptr ? each[row] : all; }
};

/// A term whose factor is zero is not read.
struct ColumnFactors {
  double of_x;
  double of_y;
};

/// y = of_x x + of_y y, its weighted sum of squares, and its largest element. If y is null, x is
/// only measured.
template <class T>
struct CombineColumns {
  enum { squares, largest };
  using Totals = TotalsOf<1, 1>;
  const ColumnFactors* factors;
  const T* x;
  T* y;
  RowFactors weights;
  ColumnFactors own = {};

  SPARSA_INLINE bool start(int column) {
    own = factors[column];
    return true;
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.index();
    Wide<T> sum{};
    if (own.of_x != 0) sum = own.of_x * widen(x[i]);
    if (own.of_y != 0) sum += own.of_y * widen(y[i]);
    const T value = convert<T>(sum);
    if (y != nullptr) y[i] = value;
    totals.add(squares, squared(weights.of(at.row) * widen(value)));
    totals.raise(largest, is_finite(value) ? largest_part(value) : HUGE_VAL);
  }
};

/// A product's step, as spmv.hpp describes them, on a product that is already stored.
template <class Step>
struct TakeProduct : Step {
  using Sum = typename Step::Sum;
  const Sum* product;
  double multiple = 1;

  SPARSA_INLINE void operator()(Cell at, typename Step::Totals& totals) const {
    this->take(at, convert<Sum>(multiple * widen(product[at.index()])), totals);
  }
};

}  // namespace sparsa::kernels
