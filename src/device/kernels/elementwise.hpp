// Element-wise kernels on dense arrays.
#pragma once

#include "device/kernels/kernel.hpp"

namespace sparsa::kernels {

/// In the order of the public Dtype.
enum class Kind : int { float32, float64, complex64, complex128, int32, int64 };

/// to(i, j) = from(i, j). The types are run-time values, since 27 pairs would each be compiled.
struct CopyStrided {
  struct Side {
    void* data;
    Kind kind;
    Index row_stride;
    Index col_stride;
  };
  Side from;
  Side to;
  Index cols;
  bool conjugated;

  SPARSA_INLINE void operator()(Index k) const {
    const Index i = cols == 1 ? k : k / cols;
    const Index j = k - i * cols;
    const Index source = i * from.row_stride + j * from.col_stride;
    const Index target = i * to.row_stride + j * to.col_stride;
    if (to.kind == Kind::int32 || to.kind == Kind::int64) {
      const Index value =
          from.kind == Kind::int32 ? at<int>(from, source) : at<Index>(from, source);
      if (to.kind == Kind::int32) {
        at<int>(to, target) = static_cast<int>(value);
      } else {
        at<Index>(to, target) = value;
      }
    } else {
      const Complex<double> value = load(source);
      store(target, conjugated ? conjugate(value) : value);
    }
  }

 private:
  template <class T>
  SPARSA_INLINE static T& at(const Side& side, Index position) {
    return static_cast<T*>(side.data)[position];
  }

  SPARSA_INLINE Complex<double> load(Index position) const {
    using Z = Complex<double>;
    switch (from.kind) {
      case Kind::float32: return convert<Z>(at<float>(from, position));
      case Kind::float64: return convert<Z>(at<double>(from, position));
      case Kind::complex64: return convert<Z>(at<Complex<float>>(from, position));
      case Kind::complex128: return at<Z>(from, position);
      case Kind::int32: return convert<Z>(at<int>(from, position));
      default: return convert<Z>(at<Index>(from, position));
    }
  }

  SPARSA_INLINE void store(Index position, Complex<double> value) const {
    switch (to.kind) {
      case Kind::float32: at<float>(to, position) = convert<float>(value); break;
      case Kind::float64: at<double>(to, position) = value.re; break;
      case Kind::complex64:
        at<Complex<float>>(to, position) = convert<Complex<float>>(value);
        break;
      default: at<Complex<double>>(to, position) = value;
    }
  }
};

template <class T>
struct Fill {
  T* data;
  T value;
  SPARSA_INLINE void operator()(Index i) const { data[i] = value; }
};

struct Sequence {
  Index* data;
  SPARSA_INLINE void operator()(Index i) const { data[i] = i; }
};

template <class T>
struct Gather {
  const T* from;
  const Index* positions;
  T* to;
  SPARSA_INLINE void operator()(Index i) const { to[i] = from[positions[i]]; }
};

/// Flags the first element that differs.
template <class T>
struct FindDifference {
  using Totals = TotalsOf<0, 1>;
  const T* a;
  const T* b;
  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    if (a[at.row] != b[at.row]) totals.flag(0, at.row);
  }
};

/// y = diag(d) x
template <class T>
struct ScaleByDiagonal {
  const T* d;
  const T* x;
  T* y;
  SPARSA_INLINE void operator()(Cell at) const { y[at.index()] = d[at.row] * x[at.index()]; }
};

/// What an operator can yield beside y = A x, for each column.
struct Dots {
  Complex<double> wy;
  double yy;
};

/// Gathers <w, y> and <y, y>.
template <class T>
struct GatherDots {
  using Totals = TotalsOf<complex_type<T> ? 3 : 2>;
  const T* w;
  Dots* dots;

  SPARSA_INLINE void gather(Index i, T y, Totals& totals) const {
    const Wide<T> term = conjugate(widen(w[i])) * widen(y);
    totals.add(0, squared(y));
    totals.add(1, real_part(term));
    if constexpr (complex_type<T>) totals.add(2, term.im);
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    const double imaginary = complex_type<T> ? totals.value[Totals::count - 1] : 0;
    dots[column] = {{totals.value[1], imaginary}, totals.value[0]};
  }
};

template <class T>
struct DotProducts : GatherDots<T> {
  const T* y;
  SPARSA_INLINE void operator()(Cell at, typename GatherDots<T>::Totals& totals) const {
    this->gather(at.index(), y[at.index()], totals);
  }
};

/// The real parts of <r, z> and <q, z>, for a preconditioned residual z.
struct CgDots {
  double rz;
  double qz;
};

template <class T>
struct GatherCgDots {
  using Totals = TotalsOf<2>;
  const T* r;
  const T* q;
  CgDots* dots;

  SPARSA_INLINE void gather(Index i, T z, Totals& totals) const {
    totals.add(0, real_part(conjugate(widen(r[i])) * widen(z)));
    totals.add(1, real_part(conjugate(widen(q[i])) * widen(z)));
  }
  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    dots[column] = {totals.value[0], totals.value[1]};
  }
};

template <class T>
struct CgDotProducts : GatherCgDots<T> {
  const T* z;
  SPARSA_INLINE void operator()(Cell at, typename GatherCgDots<T>::Totals& totals) const {
    this->gather(at.index(), z[at.index()], totals);
  }
};

}  // namespace sparsa::kernels
