// What the tests of single-level preconditioners share.
#pragma once

#include "precond/single_level.hpp"
#include "sparse/sparse_data.hpp"
#include "support/reference.hpp"

namespace support {

inline std::unique_ptr<sparsa::detail::SingleLevel> make_single_level(
    std::string_view name, const sparsa::detail::Matrix& a,
    const sparsa::detail::SingleLevelSettings& settings = {}) {
  if (name == "block_jacobi") return make_block_jacobi(a, settings);
  if (name == "chebyshev") return make_chebyshev(a, settings);
  return make_incomplete(a, name == "ic", settings);
}

/// M x, for a block of `columns`.
inline Values applied(sparsa::detail::Operator& m, const sparsa::detail::Matrix& a, const Values& x,
                      int columns = 1) {
  const sparsa::Dense given = make_dense(a.rows(), columns, x, a.dtype, a.device());
  sparsa::Dense result(a.rows(), columns, a.dtype, a.device());
  m.reserve(columns);
  m.calibrate(given);
  m.apply(given, result);
  return values_of(result);
}

/// M, row by row.
inline Values dense_form(sparsa::detail::Operator& m, const sparsa::detail::Matrix& a) {
  const sparsa::Index n = a.rows();
  Values dense(n * n);
  for (sparsa::Index first = 0; first < n; first += 20) {
    const auto count = static_cast<int>(std::min<sparsa::Index>(20, n - first));
    Values units(n * count);
    for (int c = 0; c < count; ++c) units[(first + c) * count + c] = 1;
    const Values columns = applied(m, a, units, count);
    for (sparsa::Index i = 0; i < n * count; ++i) {
      dense[i / count * n + first + i % count] = columns[i];
    }
  }
  return dense;
}

inline Values dense_identity(sparsa::Index n) {
  Values dense(n * n);
  for (sparsa::Index i = 0; i < n; ++i) dense[i * n + i] = 1;
  return dense;
}

/// Whether elimination without pivoting meets only pivots of this sign.
inline bool is_definite(Values dense, sparsa::Index n, double sign) {
  for (sparsa::Index k = 0; k < n; ++k) {
    if (!(sign * dense[k * n + k].real() > 0)) return false;
    for (sparsa::Index i = k + 1; i < n; ++i) {
      const sparsa::Scalar factor = dense[i * n + k] / dense[k * n + k];
      for (sparsa::Index j = k; j < n; ++j) dense[i * n + j] -= factor * dense[k * n + j];
    }
  }
  return true;
}

inline sparsa::detail::Matrix matrix_from(const Model& model, sparsa::Device device,
                                          sparsa::Dtype dtype = sparsa::Dtype::float64) {
  return sparsa::detail::matrix_of(model.csr(dtype, device));
}

/// Seeded, not symmetric even in its pattern, and diagonally dominant.
inline Model random_dominant(sparsa::Index n, sparsa::Dtype dtype, unsigned seed) {
  Model model = random_rows(
      n, n, [](sparsa::Index) { return 5; }, dtype, seed);
  for (sparsa::Index i = 0; i < n; ++i)
    model.add(i, i, coefficient({i % 3 == 0 ? -8.0 : 8, 2}, dtype));
  return model;
}

}  // namespace support
