// The inverse of a square matrix, by a sparse factorisation in double precision.
#pragma once

#include <limits>
#include <optional>
#include <sparsa/direct.hpp>

#include "dense/views.hpp"
#include "operator/preconditioner.hpp"

namespace sparsa::detail {

class Factorizer;
struct FactorAnalysis;
struct Survey;

struct FactorBudget {
  Index bytes = std::numeric_limits<Index>::max();
  double flops = std::numeric_limits<double>::infinity();
};

/// What a factorisation takes if it delays no pivot. A complex multiply-add counts as 8 flops.
struct FactorEstimate {
  Index entries = 0;
  Index bytes = 0;
  double flops = 0;
  /// Whether it is within the budget and the memory. If not, the figures may be too low.
  bool fits = false;
  /// A Direct can reuse this.
  std::shared_ptr<const FactorAnalysis> analysis;
};

/// Orders the matrix and counts its factors without forming them.
FactorEstimate estimate_factors(const Matrix& a, FactorBudget budget = {});

class Direct final : public Preconditioner {
 public:
  /// Throws ValueError for a matrix that is not square or not finite or that the options refuse,
  /// and MemoryError, with the size, for factors that cannot fit. The matrix is not read later.
  /// `analysis` is from an estimate for the same pattern.
  explicit Direct(const Matrix& a, const FactorizationOptions& options = {},
                  std::shared_ptr<const FactorAnalysis> analysis = nullptr);
  ~Direct() override;

  /// Factors new values, of either precision, in the old order. If it throws, only another
  /// `refresh` may follow.
  bool refresh(const Matrix& a) override;
  void reserve(int columns) override;
  void apply(ConstView x, View y) override { solve(x, y, Op::none); }
  void apply_adjoint(ConstView x, View y) override { solve(x, y, Op::adjoint); }
  bool capturable() const override;
  /// Grows whenever a graph that holds a solve becomes invalid.
  Index generation() const;

  /// x = op(A)^-1 b, without refinement, for blocks of any width, precision, strides and device.
  /// They may overlap, and x is complex just if A is.
  void solve(ConstView b, View x, Op op);
  /// The same for x = op(G)^-1 b, where G G^H is a definite A or its negative.
  void solve_half(ConstView b, View x, Op op);

  /// Null for a matrix with no rows.
  Factorizer* factorizer() const { return factorizer_.get(); }

  FactorKind kind() const;
  bool hermitian() const;
  /// Those of L, and of U if that differs.
  Index entries() const;
  const char* engine() const;
  /// Whether the matrix is singular to working precision, which the options allowed.
  bool singular() const;
  /// Whether the factors are then those of a nearby nonsingular matrix.
  bool regularised() const;
  /// Whether the factored matrix may be a singular one, rounded to its own precision. It has rows.
  /// The first call may take two solves.
  bool singular_as_stored();

 private:
  void start_factorizer(const Matrix& a, const Survey& found);
  /// False if there is nowhere else to try.
  bool move_factorizer();
  Matrix widened_on(Device device, const Matrix& a);
  template <class Solve>
  void solve_staged(ConstView b, View x, const Solve& solve);

  FactorKind kind_;
  bool allow_singular_;
  std::vector<int> permutation_;
  Dtype dtype_;
  Device device_;
  std::shared_ptr<const FactorAnalysis> given_analysis_;
  std::unique_ptr<Factorizer> factorizer_;
  std::optional<bool> singular_as_stored_;
  /// Values that had to be widened or moved.
  Matrix wide_;
  Block work_;
  Index reserved_ = 0;
  Index generation_ = 0;
};

}  // namespace sparsa::detail
