// The inverse of a node's block, by one thread.
#pragma once

#include "precond/incomplete/kernels/node_runs.hpp"
#include "precond/incomplete/kernels/probe.hpp"

namespace sparsa::kernels {

/// a - b, or zero if they cancel. A singular block then has a zero pivot, whatever its units.
template <class T>
SPARSA_INLINE T difference_or_zero(T a, T b) {
  const T left = a - b;
  return largest_part(left) <= least_pivot_share<T> * largest_part(a) ? T{} : left;
}

/// Weights for the rows of a block, so that its pivots do not depend on the units.
template <class T>
SPARSA_INLINE void weigh_block_rows(const T* m, int n, double* weights) {
  for (int r = 0; r < n; ++r) weights[r] = 0;
  for (int c = 0; c < n; ++c) {
    double largest = 0;
    for (int r = 0; r < n; ++r) largest = larger(largest, largest_part(m[r * n + c]));
    if (largest == 0) continue;
    for (int r = 0; r < n; ++r)
      weights[r] = larger(weights[r], largest_part(m[r * n + c]) / largest);
  }
  for (int r = 0; r < n; ++r) weights[r] = weights[r] > 0 ? 1 / weights[r] : 0;
}

template <class V>
SPARSA_INLINE void swap_values(V& a, V& b) {
  const V kept = a;
  a = b;
  b = kept;
}

/// Gauss-Jordan elimination with row pivoting, of n x n values stored by rows. It works in place,
/// as a copy for each thread would take a GPU a gigabyte. False, with m spoilt, if m is singular.
template <class T>
SPARSA_INLINE bool invert_block(T* m, int n) {
  double weights[largest_node];
  int pivot_rows[largest_node];
  weigh_block_rows(m, n, weights);
  for (int k = 0; k < n; ++k) {
    int best = k;
    for (int r = k + 1; r < n; ++r) {
      const double weighed = weights[r] * largest_part(m[r * n + k]);
      if (weighed > weights[best] * largest_part(m[best * n + k])) best = r;
    }
    const T inverse = reciprocal_or_zero(m[best * n + k]);
    if (inverse == T{}) return false;
    pivot_rows[k] = best;
    swap_values(weights[k], weights[best]);
    for (int c = 0; c < n; ++c) swap_values(m[k * n + c], m[best * n + c]);
    for (int c = 0; c < n; ++c) m[k * n + c] = c == k ? inverse : inverse * m[k * n + c];
    for (int r = 0; r < n; ++r) {
      if (r == k) continue;
      const T factor = m[r * n + k];
      m[r * n + k] = T{};
      for (int c = 0; c < n; ++c) {
        m[r * n + c] = difference_or_zero(m[r * n + c], factor * m[k * n + c]);
      }
    }
  }
  bool finite = true;
  for (int r = 0; r < n; ++r) {
    for (int k = n - 1; k >= 0; --k) swap_values(m[r * n + k], m[r * n + pivot_rows[k]]);
    for (int c = 0; c < n; ++c) finite = finite && is_finite(m[r * n + c]);
  }
  return finite;
}

}  // namespace sparsa::kernels
