// The inverse of a square matrix, by a sparse factorisation in double precision.
#pragma once

#include <limits>
#include <optional>
#include <sparsa/direct.hpp>

#include "dense/views.hpp"
#include "operator/preconditioner.hpp"

namespace sparsa::detail {

class Factorizer;
class Orderings;

struct FactorBudget {
  Index bytes = std::numeric_limits<Index>::max();
  double flops = std::numeric_limits<double>::infinity();
};

/// What the host's first choice of factorisation would take. For LU in a column order these are
/// upper bounds; a complex multiply-add counts as 8 flops.
struct FactorEstimate {
  Index entries = 0;
  Index bytes = 0;
  double flops = 0;
  /// Whether it is within the budget and the host's memory. If not, the figures may come from a
  /// part of the matrix, and are then too low.
  bool fits = false;
  /// A Direct can reuse these.
  std::shared_ptr<Orderings> orderings;
};

/// Orders the matrix and counts its factors without forming them.
FactorEstimate estimate_factors(const Matrix& a, FactorBudget budget = {});

/// Whether cuDSS can factor matrices on this device. Asking loads the library.
bool has_vendor_factors(Device device);

class Direct final : public Preconditioner {
 public:
  /// Throws ValueError for a matrix that is not square or not finite or that the options refuse,
  /// and MemoryError, with the size, for factors that cannot fit. The matrix is not read later.
  /// `orderings` are from an estimate for the same pattern.
  explicit Direct(const Matrix& a, FactorizationOptions options = {},
                  std::shared_ptr<Orderings> orderings = nullptr);
  ~Direct() override;

  /// Factors new values, of either precision, in the old order. If it throws, only another
  /// `refresh` may follow.
  bool refresh(const Matrix& a) override;
  void apply(ConstView x, View y) override { solve(x, y, Op::none); }
  void apply_adjoint(ConstView x, View y) override { solve(x, y, Op::adjoint); }
  bool capturable() const override { return false; }

  /// x = op(A)^-1 b, without refinement, for blocks of any width, precision, strides and device.
  /// They may overlap, and x is complex just if A is.
  void solve(ConstView b, View x, Op op);

  /// On the host, in double precision. Empty if the host has no factors.
  std::optional<LuFactors> lu() const;

  FactorKind kind() const;
  /// Those of L, and of U if that differs.
  Index entries() const;
  /// "eigen" or "cudss".
  const char* engine() const;
  /// Whether the matrix is singular to working precision, which the options allowed.
  bool singular() const;
  /// Whether the factors are then those of a nearby nonsingular matrix.
  bool regularised() const;
  /// Whether the factored matrix may be a singular one, rounded to its own precision. It has rows.
  /// The first call may take two solves.
  bool singular_as_stored(const Matrix& a);

 private:
  bool factor_on_gpu(const Matrix& a);
  void factor_on_host(const Matrix& a);

  FactorizationOptions options_;
  Dtype dtype_;
  std::shared_ptr<Orderings> orderings_;
  std::unique_ptr<Factorizer> factorizer_;
  std::optional<bool> singular_as_stored_;
  Block work_;
};

}  // namespace sparsa::detail
