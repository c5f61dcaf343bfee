// Arithmetic that reads the same for real and complex scalars.
#pragma once

#include <type_traits>

#include "device/kernels/portable.hpp"

namespace sparsa::kernels {

/// Laid out as std::complex, which device code cannot use and whose product is slow on the CPU.
template <class R>
struct Complex {
  R re;
  R im;

  SPARSA_INLINE Complex& operator+=(Complex b) { return *this = *this + b; }
  SPARSA_INLINE Complex& operator-=(Complex b) { return *this = *this - b; }
  SPARSA_INLINE friend Complex operator-(Complex a) { return {-a.re, -a.im}; }
  SPARSA_INLINE friend Complex operator+(Complex a, Complex b) {
    return {a.re + b.re, a.im + b.im};
  }
  SPARSA_INLINE friend Complex operator-(Complex a, Complex b) {
    return {a.re - b.re, a.im - b.im};
  }
  SPARSA_INLINE friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  SPARSA_INLINE friend Complex operator*(R a, Complex b) { return {a * b.re, a * b.im}; }
  SPARSA_INLINE friend bool operator==(Complex a, Complex b) {
    return a.re == b.re && a.im == b.im;
  }
};

template <class T>
struct ScalarTraits {
  using Real = T;
  using Wide = double;
  using Narrow = float;
};
template <class R>
struct ScalarTraits<Complex<R>> {
  using Real = R;
  using Wide = Complex<double>;
  using Narrow = Complex<float>;
};

template <class T>
using Real = typename ScalarTraits<T>::Real;
/// T's kind in double precision.
template <class T>
using Wide = typename ScalarTraits<T>::Wide;
/// T's kind in single precision.
template <class T>
using Narrow = typename ScalarTraits<T>::Narrow;
template <class T>
inline constexpr bool complex_type = !std::is_same_v<T, Real<T>>;

template <class T>
SPARSA_INLINE Real<T> real_part(T a) {
  if constexpr (complex_type<T>) {
    return a.re;
  } else {
    return a;
  }
}

template <class T>
SPARSA_INLINE Real<T> imag_part([[maybe_unused]] T a) {
  if constexpr (complex_type<T>) {
    return a.im;
  } else {
    return 0;
  }
}

/// To a real type it keeps the real part.
template <class To, class From>
SPARSA_INLINE To convert(From a) {
  if constexpr (complex_type<To>) {
    return {static_cast<Real<To>>(real_part(a)), static_cast<Real<To>>(imag_part(a))};
  } else {
    return static_cast<To>(real_part(a));
  }
}

template <class T>
SPARSA_INLINE Wide<T> widen(T a) {
  return convert<Wide<T>>(a);
}

template <class T>
SPARSA_INLINE T conjugate(T a) {
  if constexpr (complex_type<T>) {
    return {a.re, -a.im};
  } else {
    return a;
  }
}

/// |a|^2, in double precision.
template <class T>
SPARSA_INLINE double squared(T a) {
  return real_part(conjugate(widen(a)) * widen(a));
}

template <class T>
SPARSA_INLINE double magnitude(T a) {
  if constexpr (complex_type<T>) {
    return ::hypot(double{a.re}, double{a.im});
  } else {
    return ::fabs(double{a});
  }
}

/// Within a factor of 1.5 of |a|, and cheaper for a complex number.
template <class T>
SPARSA_INLINE double largest_part(T a) {
  return larger(::fabs(double{real_part(a)}), ::fabs(double{imag_part(a)}));
}

template <class T>
SPARSA_INLINE bool is_finite(T a) {
  constexpr double largest_double = 1.7976931348623157e308;
  return ::fabs(double{real_part(a)}) <= largest_double &&
         ::fabs(double{imag_part(a)}) <= largest_double;
}

template <class T>
SPARSA_INLINE T reciprocal(T a) {
  if constexpr (complex_type<T>) {
    const double scale = 1 / magnitude(a);
    return convert<T>(scale * (scale * conjugate(widen(a))));
  } else {
    return 1 / a;
  }
}

/// A power of two that brings `size` near 1, so that scaling by it is exact.
SPARSA_INLINE double unit_scale(double size) {
  return size > 0 ? ::scalbn(1.0, smaller(1000, larger(-1000, -::ilogb(size)))) : 1.0;
}

template <class R>
SPARSA_INLINE Complex<R> load_once(const Complex<R>* address) {
#ifdef __CUDACC__
  // Only the library's own buffers are read this way, and they are aligned for one wide load.
  using Pair = std::conditional_t<sizeof(R) == 4, float2, double2>;
  const Pair pair = __ldcs(reinterpret_cast<const Pair*>(address));
  return {pair.x, pair.y};
#elif defined(SPARSA_SHADER)
  const auto* parts = static_cast<const R*>(__builtin_assume_aligned(address, 2 * sizeof(R)));
  return {load_once(parts), load_once(parts + 1)};
#else
  return *address;
#endif
}

}  // namespace sparsa::kernels
