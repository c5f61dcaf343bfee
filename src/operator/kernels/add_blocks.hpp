// The arithmetic between the parts of a composed operator.
#pragma once

#include "device/kernels/kernel.hpp"

namespace sparsa::kernels {

/// z = x + factor y, where y may be null for zero, and z may be either
template <class T>
struct AddBlocks {
  const T* x;
  Real<T> factor;
  const T* y;
  T* z;
  SPARSA_INLINE void operator()(Index i) const {
    z[i] = y != nullptr ? x[i] + factor * y[i] : x[i];
  }
};

/// y = the conjugate of x, which may be y
template <class T>
struct ConjugateBlock {
  const T* x;
  T* y;
  SPARSA_INLINE void operator()(Index i) const { y[i] = conjugate(x[i]); }
};

}  // namespace sparsa::kernels
