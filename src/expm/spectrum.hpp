// What the series need to know of a square matrix or operator.
#pragma once

#include "dense/tridiagonal.hpp"
#include "solve/fused_operator.hpp"

namespace sparsa::detail {

struct Interval {
  double low;
  double high;
  double width() const { return high - low; }
};

struct Outline {
  explicit Outline(FusedOperator& a);

  /// At least the spectral radius of a matrix; for an operator, a guess.
  double size;
  /// The mean of a matrix's eigenvalues; 0 for an operator.
  Scalar mean = 0;
  /// It holds their real parts. An operator's is the whole line.
  Interval discs{-HUGE_VAL, HUGE_VAL};
};

/// To within the rounding of its entries.
bool is_hermitian(const Csr& a);

/// Closes in on the two ends of a Hermitian spectrum, by Lanczos from a random vector.
class SpectrumEnds {
 public:
  explicit SpectrumEnds(FusedOperator& a);

  /// The ends are at least this far apart.
  Interval inner() const { return inner_; }
  /// They are inside this, but for a chance of 1e-7 (Kuczynski and Wozniakowski, 1992).
  Interval outer() const { return outer_; }
  Index steps() const { return std::ssize(t_.diagonal); }

  /// Takes a quarter more steps.
  void narrow();

 private:
  /// The largest eigenvalue of the tridiagonal matrix times `sign`.
  double extreme(double sign) const;

  FusedOperator& a_;
  Outline outline_;
  double scale_;
  Interval inner_;
  Interval outer_;
  Block v_;
  Block previous_;
  Block product_;
  /// Of A times the scale. Its first square is that of the first vector's norm.
  Tridiagonal t_;
};

}  // namespace sparsa::detail
