// The small matrix that a Krylov basis projects an operator to, and its ordered Schur form.
#pragma once

#include <functional>
#include <optional>
#include <sparsa/dense.hpp>

namespace sparsa::detail {

inline constexpr double double_epsilon = 0x1p-52;

/// Column-major, on the host. It is complex even for a real problem, whose results then stay real.
class Projection {
 public:
  Projection() = default;
  /// Zeros.
  Projection(Index rows, Index cols) : rows_(rows), cols_(cols), elements_(rows * cols) {}
  explicit Projection(ConstView source);

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Scalar& operator()(Index i, Index j) { return elements_[j * rows_ + i]; }
  Scalar operator()(Index i, Index j) const { return elements_[j * rows_ + i]; }
  operator ConstView() const {
    return {elements_.data(), Dtype::complex128, {}, rows_, cols_, 1, rows_};
  }

  Projection part(Index top, Index left, Index rows, Index cols) const;
  /// Overwrites a part with `source`.
  void place(Index top, Index left, const Projection& source);
  Projection adjoint() const;
  /// Frobenius's. It is not finite if an element is not.
  double norm() const;

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  std::vector<Scalar> elements_;
};

Projection operator*(const Projection& a, const Projection& b);

/// A = Q T Q^H, where Q is unitary. T is diagonal for a Hermitian A and otherwise triangular, but
/// for a real A each conjugate pair of values has a block of two rows.
class SchurForm {
 public:
  /// Empty if A is not finite, or the iteration fails. If A is block triangular, each block is
  /// reduced apart, so that a large one costs a small one no digits.
  static std::optional<SchurForm> of(const Projection& a, bool real, bool hermitian);

  /// Moves the values of greater merit to the front.
  void sort(const std::function<double(Scalar)>& merit);
  /// `count`, or one more if the first `count` values would part a pair.
  Index whole(Index count) const { return count + (count > 0 && opens_pair_[count - 1] ? 1 : 0); }
  /// A unit eigenvector for the value at each position, of an A that is not taken to be Hermitian.
  /// Values that agree to `rtol`, and are coupled by no more, get independent ones.
  Projection eigenvectors(const std::vector<Index>& positions, double rtol) const;

  std::vector<Scalar> values;
  Projection t;
  Projection q;

 private:
  bool triangulate(const Projection& a);
  bool swap_blocks(Index first, Index upper, Index lower);

  bool real_ = false;
  bool hermitian_ = false;
  std::vector<bool> opens_pair_;
  /// For each value, the norm of the block that it came from.
  std::vector<double> block_norms_;
};

}  // namespace sparsa::detail
