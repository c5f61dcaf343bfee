#include "eigen/krylov/schur.hpp"

#include <algorithm>
#include <numeric>
#include <sparsa/blas.hpp>
#include <utility>

#include "core/poll.hpp"
#include "dense/views.hpp"
#include "eigen/small.hpp"

namespace sparsa::detail {
namespace {

/// The plane rotation U whose first column is along (a, b).
struct Rotation {
  Rotation(Index i, Index j, Scalar a, Scalar b) : i(i), j(j) {
    const double size = std::hypot(std::abs(a), std::abs(b));
    c = size > 0 ? a / size : 1;
    s = size > 0 ? b / size : 0;
  }

  /// A = U^H A
  void turn_rows(Projection& a) const {
    for (Index l = 0; l < a.cols(); ++l) {
      const Scalar upper = a(i, l);
      a(i, l) = conj(c) * upper + conj(s) * a(j, l);
      a(j, l) = c * a(j, l) - s * upper;
    }
  }
  /// A = A U
  void turn_columns(Projection& a) const {
    for (Index l = 0; l < a.rows(); ++l) {
      const Scalar left = a(l, i);
      a(l, i) = left * c + a(l, j) * s;
      a(l, j) = a(l, j) * conj(c) - left * conj(s);
    }
  }

  Index i;
  Index j;
  Scalar c;
  Scalar s;
};

/// For T = [A C; 0 B] of at most 4 rows, a basis [X; I] of B's invariant subspace: A X - X B = -C.
Projection lower_subspace(const Projection& t, Index upper) {
  const Index lower = t.rows() - upper;
  const Index n = upper * lower;
  Projection system(n, n + 1);
  for (Index j = 0; j < lower; ++j) {
    for (Index i = 0; i < upper; ++i) {
      const Index row = j * upper + i;
      for (Index l = 0; l < upper; ++l) system(row, j * upper + l) += t(i, l);
      for (Index l = 0; l < lower; ++l) system(row, l * upper + i) -= t(upper + l, upper + j);
      system(row, n) = -t(i, upper + j);
    }
  }
  for (Index j = 0; j < n; ++j) {
    for (Index i = j + 1; i < n; ++i) Rotation(j, i, system(j, j), system(i, j)).turn_rows(system);
  }
  const double least_pivot = double_epsilon * t.norm();
  Projection basis(t.rows(), lower);
  for (Index i = n - 1; i >= 0; --i) {
    for (Index l = i + 1; l < n; ++l) system(i, n) -= system(i, l) * system(l, n);
    system(i, n) /= std::abs(system(i, i)) > least_pivot ? system(i, i) : least_pivot;
    basis(i % upper, i / upper) = system(i, n);
  }
  for (Index j = 0; j < lower; ++j) basis(upper + j, j) = 1;
  return basis;
}

Block typed_copy(const Projection& a, bool real) {
  return packed_copy(a, Device(), real ? Dtype::float64 : Dtype::complex128);
}

}  // namespace

Projection::Projection(ConstView source) : Projection(source.rows, source.cols) {
  copy_unchecked(source, {elements_.data(), Dtype::complex128, {}, rows_, cols_, 1, rows_});
}

Projection Projection::part(Index top, Index left, Index rows, Index cols) const {
  Projection result(rows, cols);
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) result(i, j) = (*this)(top + i, left + j);
  }
  return result;
}

void Projection::place(Index top, Index left, const Projection& source) {
  for (Index j = 0; j < source.cols(); ++j) {
    for (Index i = 0; i < source.rows(); ++i) (*this)(top + i, left + j) = source(i, j);
  }
}

Projection Projection::adjoint() const {
  Projection result(cols_, rows_);
  for (Index j = 0; j < cols_; ++j) {
    for (Index i = 0; i < rows_; ++i) result(j, i) = conj((*this)(i, j));
  }
  return result;
}

double Projection::norm() const { return nrm2(elements_); }

Projection operator*(const Projection& a, const Projection& b) {
  // The factors are mostly triangular and real, which a general product would not notice.
  Projection c(a.rows(), b.cols());
  for (Index j = 0; j < b.cols(); ++j) {
    poll();
    for (Index l = 0; l < a.cols(); ++l) {
      const double re = b(l, j).real();
      const double im = b(l, j).imag();
      for (Index i = 0; i < a.rows() && re != 0; ++i) c(i, j) += re * a(i, l);
      for (Index i = 0; i < a.rows() && im != 0; ++i) {
        c(i, j) += im * Scalar(-a(i, l).imag(), a(i, l).real());
      }
    }
  }
  return c;
}

std::optional<SchurForm> SchurForm::of(const Projection& a, bool real, bool hermitian) {
  if (!std::isfinite(a.norm())) return std::nullopt;
  const Index n = a.rows();
  SchurForm form;
  form.real_ = real;
  form.hermitian_ = hermitian;
  form.opens_pair_.assign(n, false);
  if (hermitian) {
    const HermitianEigen found = hermitian_eigen(typed_copy(a, real));
    if (n > 0 && std::isnan(found.values[0])) return std::nullopt;
    form.values.assign(found.values.begin(), found.values.end());
    form.q = Projection(found.vectors);
    form.t = Projection(n, n);
    for (Index i = 0; i < n; ++i) form.t(i, i) = form.values[i];
    return form;
  }

  if (!form.triangulate(a)) return std::nullopt;
  const Projection& t = form.t;
  for (Index i = 0; i < n; ++i) {
    if (i + 1 == n || t(i + 1, i) == 0.0) {
      form.values.push_back(t(i, i));
      continue;
    }
    const Scalar half = (t(i, i) - t(i + 1, i + 1)) / 2.0;
    const Scalar upper(((t(i, i) + t(i + 1, i + 1)) / 2.0).real(),
                       std::sqrt(std::abs(half * half + t(i, i + 1) * t(i + 1, i))));
    form.values.insert(form.values.end(), {upper, conj(upper)});
    form.opens_pair_[i++] = true;
  }
  return form;
}

bool SchurForm::triangulate(const Projection& a) {
  const Index n = a.rows();
  q = Projection(n, n);
  t = Projection(n, n);
  std::vector<Index> ends;
  for (Index first = 0, end = 0; first < n; first = end) {
    poll();
    for (Index j = end++; j < end; ++j) {
      for (Index i = end; i < n; ++i) end = a(i, j) != 0.0 ? i + 1 : end;
    }
    const Projection block = a.part(first, first, end - first, end - first);
    const auto found = schur_factors(typed_copy(block, real_));
    if (!found) return false;
    t.place(first, first, Projection(found->triangle));
    q.place(first, first, Projection(found->vectors));
    block_norms_.resize(end, block.norm());
    ends.push_back(end);
  }
  if (ends.size() < 2) return true;
  const Projection turned = ((a * q).adjoint() * q).adjoint();
  for (std::size_t b = 1; b < ends.size(); ++b) {
    t.place(0, ends[b - 1], turned.part(0, ends[b - 1], ends[b - 1], ends[b] - ends[b - 1]));
  }
  return true;
}

void SchurForm::sort(const std::function<double(Scalar)>& merit) {
  const Index n = t.rows();
  if (hermitian_) {
    std::vector<Index> order(n);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](Index i) { return merit(values[i]); });
    const Projection old = q;
    for (Index j = 0; j < n; ++j) q.place(0, j, old.part(0, order[j], n, 1));
    for (Index j = 0; j < n; ++j) values[j] = t(order[j], order[j]);
    for (Index j = 0; j < n; ++j) t(j, j) = values[j];
    return;
  }
  for (Index next = 0; next < n;) {
    poll();
    const Index size = opens_pair_[next] ? 2 : 1;
    for (Index at = std::exchange(next, next + size); at > 0;) {
      const Index before = at > 1 && opens_pair_[at - 2] ? 2 : 1;
      if (!(merit(values[at]) > merit(values[at - before]))) break;
      at -= before;
      if (!swap_blocks(at, before, size)) break;
    }
  }
}

// Bai and Demmel's direct swap (1993). It declines if the blocks are too close to be told apart.
bool SchurForm::swap_blocks(Index first, Index upper, Index lower) {
  const Index size = upper + lower;
  Projection local = t.part(first, first, size, size);
  Projection subspace = lower_subspace(local, upper);
  std::vector<Rotation> rotations;
  for (Index j = 0; j < lower; ++j) {
    for (Index i = j + 1; i < size; ++i) {
      const Rotation& turn = rotations.emplace_back(j, i, subspace(j, j), subspace(i, j));
      turn.turn_rows(subspace);
      turn.turn_rows(local);
      turn.turn_columns(local);
    }
  }
  if (!(local.part(lower, 0, upper, lower).norm() <= 32 * double_epsilon * local.norm()))
    return false;

  for (Rotation& turn : rotations) {
    turn.i += first;
    turn.j += first;
    turn.turn_rows(t);
    turn.turn_columns(t);
    turn.turn_columns(q);
  }
  t.place(first + lower, first, Projection(upper, lower));
  const auto exchange = [&](auto list) { std::rotate(list, list + upper, list + size); };
  exchange(values.begin() + first);
  exchange(block_norms_.begin() + first);
  std::fill_n(opens_pair_.begin() + first, size, false);
  opens_pair_[first] = lower == 2;
  opens_pair_[first + lower] = upper == 2;
  return true;
}

Projection SchurForm::eigenvectors(const std::vector<Index>& positions, double rtol) const {
  const Index n = positions.empty() ? 0 : whole(std::ranges::max(positions) + 1);
  Projection triangle = t.part(0, 0, n, n);
  Projection basis = q.part(0, 0, q.rows(), n);
  for (Index i = 0; i < n; ++i) {
    if (!opens_pair_[i]) continue;
    const bool by_upper_row = std::abs(triangle(i, i + 1)) > std::abs(triangle(i + 1, i));
    const Rotation turn =
        by_upper_row ? Rotation(i, i + 1, triangle(i, i + 1), values[i] - triangle(i, i))
                     : Rotation(i, i + 1, values[i] - triangle(i + 1, i + 1), triangle(i + 1, i));
    turn.turn_rows(triangle);
    turn.turn_columns(triangle);
    turn.turn_columns(basis);
  }

  Projection vectors(q.rows(), std::ssize(positions));
  for (Index column = 0; column < vectors.cols(); ++column) {
    const bool mirrors = positions[column] > 0 && opens_pair_[positions[column] - 1];
    const Index j = positions[column] - (mirrors ? 1 : 0);
    const double rounding = std::max(16 * double_epsilon * block_norms_[j], 1e-150);
    const double negligible = std::max(rtol * std::abs(values[j]), rounding);
    Projection y(j + 1, 1);
    y(j, 0) = 1;
    for (Index i = j - 1; i >= 0; --i) {
      Scalar coupling;
      for (Index l = i + 1; l <= j; ++l) coupling += triangle(i, l) * y(l, 0);
      const Scalar gap = triangle(j, j) - triangle(i, i);
      if (std::abs(gap) <= negligible && std::abs(coupling) <= negligible) continue;
      y(i, 0) = coupling / (std::abs(gap) > rounding / 16 ? gap : rounding / 16);
      // A defective value's vector would overflow.
      const double grown = std::abs(y(i, 0));
      for (Index l = i; l <= j && grown > 1; ++l) y(l, 0) /= grown;
    }
    const Projection x = basis.part(0, 0, q.rows(), j + 1) * y;
    // With its largest element real, the vector of a real matrix's real value is real.
    Scalar peak;
    for (Index i = 0; i < x.rows(); ++i)
      peak = std::norm(x(i, 0)) > std::norm(peak) ? x(i, 0) : peak;
    const Scalar factor = conj(peak) / (std::abs(peak) * x.norm());
    for (Index i = 0; i < x.rows(); ++i) {
      vectors(i, column) = mirrors ? conj(factor * x(i, 0)) : factor * x(i, 0);
      if (real_ && values[j].imag() == 0) vectors(i, column).imag(0);
    }
  }
  return vectors;
}

}  // namespace sparsa::detail
