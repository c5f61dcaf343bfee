#include "eigen/ritz.hpp"

#include <algorithm>
#include <sparsa/blas.hpp>

#include "core/message.hpp"
#include "core/poll.hpp"
#include "eigen/operand.hpp"
#include "eigen/small.hpp"
#include "operator/operator.hpp"

namespace sparsa::detail {
namespace {

using kernels::conjugate;
using kernels::real_part;
using kernels::squared;

Dense columns_of(ConstView a, const std::vector<Index>& positions) {
  Dense chosen = Dense::empty(a.rows, std::ssize(positions), a.dtype, {}, Layout::column_major);
  for (Index j = 0; j < chosen.cols(); ++j) {
    copy_unchecked(a.columns(positions[j]), chosen.view().columns(j));
  }
  return chosen;
}

double diagonal_at(ConstView a, Index i) {
  return elements<double>(a)[i * (a.row_stride + a.col_stride) * (is_complex(a.dtype) ? 2 : 1)];
}

/// An orthonormal basis of the columns, without those that rounding hides.
Dense span_of(Dense a) {
  for (int pass = 0; pass < 2 && a.cols() > 0; ++pass) {
    const Orthonormalizer made(small_product(a, a, Op::adjoint), 1e12);
    a = small_product(a, made.sound_weights());
    if (made.growth < 10) break;
  }
  return a;
}

template <class T>
void orthonormalize(ConstView gram, double limit, Orthonormalizer& made) {
  const Index n = gram.rows;
  const auto entry = [&](Index i, Index j) {
    return elements<T>(gram)[i * gram.row_stride + j * gram.col_stride];
  };
  T* weights = elements<T>(made.weights.view());
  std::vector<double> squares(n);
  for (Index j = 0; j < n; ++j) squares[j] = real_part(entry(j, j));

  for (Index j = 0; j < n; ++j) {
    poll();
    if (!std::isfinite(squares[j])) made.growth = NAN;
    if (squares[j] == 0 || std::isnan(made.growth)) continue;
    T* column = weights + j * n;
    column[j] = kernels::convert<T>(1.0);
    double pivot = squares[j];
    for (const Index i : made.sound) {
      const T* earlier = weights + i * n;
      T overlap{};
      for (Index k = 0; k <= i; ++k) overlap += conjugate(earlier[k]) * entry(k, j);
      for (Index k = 0; k <= i; ++k) column[k] -= overlap * earlier[k];
      pivot -= squared(overlap);
    }
    double terms = 0;
    for (Index k = 0; k <= j; ++k) terms += squared(column[k]) * std::abs(squares[k]);
    if (pivot < -1e-4 * terms)
      fail<SingularMass>("M is not positive definite: <x, M x> < 0 for some x");
    pivot = std::max(pivot, 1e-16 * terms);
    for (Index k = 0; k <= j; ++k) column[k] = 1 / std::sqrt(pivot) * column[k];
    if (terms <= limit * pivot) made.sound.push_back(j);
    made.growth = std::max(terms / pivot, made.growth);
  }
}

}  // namespace

void set_element(View a, Index i, Index j, Scalar value) {
  const Index at = i * a.row_stride + j * a.col_stride;
  if (is_complex(a.dtype)) {
    elements<Scalar>(a)[at] = value;
  } else {
    elements<double>(a)[at] = value.real();
  }
}

Orthonormalizer::Orthonormalizer(ConstView gram, double limit)
    : weights(gram.rows, gram.rows, gram.dtype, {}, Layout::column_major) {
  with_wide(gram.dtype, [&]<class T>(T) { orthonormalize<T>(gram, limit, *this); });
}

Dense Orthonormalizer::sound_weights() const { return columns_of(weights, sound); }

RitzStep rayleigh_ritz(const Dense& reduced, const Dense& orthonormal, Index width,
                       const std::vector<Index>& active, bool largest, double penalty) {
  const Dtype dtype = reduced.dtype();
  Dense projected = small_product(orthonormal, small_product(reduced, orthonormal), Op::adjoint);
  if (largest) scal(-1, projected);
  const Index size = projected.rows();
  const Index rest = size - width;
  for (Index j = width; j < size; ++j)
    set_element(projected, j, j, diagonal_at(projected, j) + penalty);
  auto [values, vectors] = hermitian_eigen(projected);

  // A move is the part of a new vector outside the old X. Here it is given in the other Ritz
  // vectors, which leaves out what lies in the new X.
  Dense moves(rest, 0, dtype);
  if (rest > 0 && !active.empty()) {
    const View outside = rows_of(vectors, width, rest);
    moves = span_of(
        small_product(outside.columns(width, rest), columns_of(outside, active), Op::adjoint));
  }
  Dense chosen = Dense::empty(size, width + moves.cols(), dtype);
  copy_unchecked(vectors.view().columns(0, width), chosen.view().columns(0, width));
  if (moves.cols() > 0) {
    copy_unchecked(small_product(vectors.view().columns(width, rest), moves),
                   chosen.view().columns(width, moves.cols()));
  }

  // Rayleigh quotients keep the digits that small eigenvalues lose beside the largest.
  RitzStep step{{}, small_product(orthonormal, chosen), {}, 0};
  step.reduced = small_product(step.weights, small_product(reduced, step.weights), Op::adjoint);
  for (Index j = 0; j < width; ++j) step.values.push_back(diagonal_at(step.reduced, j));
  step.reach = std::max(std::abs(values.front()), std::abs(values.back()));
  return step;
}

}  // namespace sparsa::detail
