// Kernels as a user writes them.
#pragma once

#include <sparsa/portable.hpp>

namespace users {

using sparsa::Index;

template <class T>
struct AddRamp {
  T slope;
  T* x;
  SPARSA_PORTABLE void operator()(Index i) const { x[i] += slope * static_cast<T>(i); }
};

struct Read {
  const double* x;
  SPARSA_PORTABLE double operator()(Index i) const { return x[i]; }
};

/// y = A x for the matrix of gallery::poisson({n}).
struct SecondDifference {
  Index n;
  const double* x;
  double* y;
  SPARSA_PORTABLE void operator()(Index i) const {
    y[i] = 2 * x[i] - (i > 0 ? x[i - 1] : 0) - (i + 1 < n ? x[i + 1] : 0);
  }
};

struct Forgotten {
  SPARSA_PORTABLE int operator()(Index i) const { return static_cast<int>(i); }
};

SPARSA_GPU_KERNELS(AddRamp<double>, AddRamp<int>);
SPARSA_GPU_KERNELS(Read, SecondDifference);

}  // namespace users
