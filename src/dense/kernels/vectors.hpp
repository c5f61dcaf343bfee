// The dense routines on vectors, which solvers need and so must not take from a vendor's library.
#pragma once

#include "device/kernels/kernel.hpp"

namespace sparsa::kernels {

template <class T>
struct Stepped {
  T* data;
  Index step;
  SPARSA_INLINE T& operator[](Index i) const { return data[i * step]; }
};

/// y += alpha x
template <class T>
struct VectorAxpy {
  T alpha;
  Stepped<T> x;
  Stepped<T> y;
  SPARSA_INLINE void operator()(Index i) const { y[i] += alpha * x[i]; }
};

/// x *= alpha
template <class T>
struct VectorScale {
  T alpha;
  Stepped<T> x;
  SPARSA_INLINE void operator()(Index i) const { x[i] = alpha * x[i]; }
};

/// The real and imaginary parts of <x, y>.
template <class T>
struct VectorDot {
  using Totals = TotalsOf<2>;
  Stepped<T> x;
  Stepped<T> y;
  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Wide<T> term = conjugate(widen(x[at.row])) * widen(y[at.row]);
    totals.add(0, real_part(term));
    if constexpr (complex_type<T>) totals.add(1, term.im);
  }
};

/// The sum of |scale x|^2, and about the largest |x|.
template <class T>
struct VectorSquares {
  using Totals = TotalsOf<1, 1>;
  double scale;
  Stepped<T> x;
  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Wide<T> value = widen(x[at.row]);
    totals.add(0, squared(scale * value));
    totals.raise(1, largest_part(value));
  }
};

}  // namespace sparsa::kernels
