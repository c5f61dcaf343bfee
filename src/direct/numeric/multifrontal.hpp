// The multifrontal factors of the matrices of one pattern and symmetry, scaled to entries near 1.
#pragma once

#include "direct/numeric/factoring.hpp"
#include "direct/numeric/factors.hpp"
#include "direct/numeric/sweeps.hpp"

namespace sparsa::detail {

struct PivotSummary {
  /// Of a Hermitian matrix's eigenvalues.
  Index positive = 0;
  Index negative = 0;
  /// The determinant, if it was asked for: the logarithm of its magnitude, and its direction.
  double logarithm = 0;
  Scalar sign = 1;
};

class Multifrontal final : public Factors {
 public:
  /// Takes the memory that the factors need if no pivot is delayed. Throws MemoryError, with the
  /// size, if they cannot fit.
  Multifrontal(std::shared_ptr<const AssemblyTree> tree, Device device, Dtype dtype,
               Symmetry symmetry, FrontStorage storage);

  /// False, with no factors, if delayed pivots would multiply the usual work by over `excess`.
  bool factor(const Matrix& a, const PivotRule& rule, double excess = INFINITY);

  void solve(View x, Op op) override { sweeps_.solve(x, op, frontal::Ways::both); }
  /// x = op(G)^-1 x, where G G^H is a definite matrix or its negative.
  void solve_half(View x, Op op) {
    sweeps_.solve(x, op, op == Op::none ? frontal::Ways::up : frontal::Ways::down);
  }
  void reserve(Index columns) { sweeps_.reserve(columns); }

  PivotSummary summarise(bool with_determinant) const;
  /// The columns that were zero, and got the rule's pivot.
  int replaced() const { return replaced_; }
  /// Those of L, and of U if that differs, with the zeros that pad supernodes.
  Index entries() const { return entries_; }
  /// Grows whenever a solve's launches change.
  Index arrangement() const { return arrangement_; }
  const Fronts& fronts() const { return fronts_; }

 private:
  Fronts fronts_;
  Factoring factoring_;
  Sweeps sweeps_;
  int replaced_ = 0;
  DelayLoad usual_{fronts_.tree->flops, 50};
  Index entries_ = 0;
  Index arrangement_ = 0;
  bool solvable_ = false;
};

}  // namespace sparsa::detail
