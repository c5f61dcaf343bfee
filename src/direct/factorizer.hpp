// Factors the matrices of one pattern on one device, in ever safer ways until they pass a check.
#pragma once

#include <optional>
#include <sparsa/direct.hpp>

#include "direct/numeric/multifrontal.hpp"
#include "direct/scaled_matrix.hpp"

namespace sparsa::detail {

/// That of the factors of such a matrix. Throws ValueError if it cannot have the kind.
Symmetry symmetry_for(const Survey& found, FactorKind kind);

class Factorizer {
 public:
  struct Settings {
    FactorKind kind = FactorKind::automatic;
    bool allow_singular = false;
    /// Whether right-hand sides are consistent only to single precision.
    bool narrow = false;
    /// The column to eliminate at each step, or none. It outlives the factorizer.
    std::span<const int> permutation{};
    FrontStorage storage = FrontStorage::by_tasks;
  };

  /// The analysis, which is on the device, may be null.
  Factorizer(Device device, Settings settings, AnalysisPtr analysis)
      : device_(device), settings_(settings), analysis_(std::move(analysis)) {}

  /// For a matrix on the device, in double precision. Throws ValueError for one that the settings
  /// refuse, and MemoryError for factors that cannot fit; then only another `factor` may follow.
  void factor(const Matrix& a, const Survey& found);

  /// x = op(A)^-1 b. Both are on the device, and complex just if A is. `work` is column-major,
  /// without gaps and of A's type.
  void solve(ConstView b, View x, View work, Op op);
  /// x = op(G)^-1 b, for a definite matrix that is G G^H or its negative.
  void solve_half(ConstView b, View x, View work, Op op);

  /// For a singular matrix, the first call of any of these three takes up to two factorisations.
  FactorKind kind();
  Inertia inertia();
  Index deficiency() { return singular_ ? inertia().zero : 0; }

  Symmetry symmetry() const { return symmetry_; }
  Device device() const { return device_; }
  FrontStorage storage() const { return settings_.storage; }
  std::span<const int> permutation() const { return settings_.permutation; }
  bool singular() const { return singular_; }
  /// Whether the factors of a singular matrix are those of a nearby nonsingular one.
  bool regularised() const { return singular() && !own_factors_; }
  /// Whether they are those of a larger system, for least squares.
  bool augmented() const { return augmented_ != nullptr; }
  LogDeterminant slogdet() const;
  bool singular_to_rounding(bool single);

  const AnalysisPtr& analysis() const { return analysis_; }
  const ScaledMatrix& scaled() const { return *scaled_; }
  Multifrontal& factors() const { return augmented_ ? augmented_->factors() : *factors_; }
  /// Grows whenever a solve's launches change.
  Index arrangement() const { return rebuilt_ + (factors_ ? factors_->arrangement() : 0); }

 private:
  void adopt(AnalysisPtr analysis);
  void drop_factors();
  Soundness factor_regular(const Matrix& a, const Survey& found);
  Soundness attempt(const Matrix& a, const PivotRule& rule, double excess);
  void factor_singular(const Matrix& a, const Survey& found, Soundness soundness);
  [[noreturn]] void refuse_singular(const std::string& cause);
  /// Of a Hermitian matrix on the host that is only just regular.
  std::unique_ptr<Factorizer> factor_nearly_singular(const Matrix& a, bool in_same_order) const;
  Inertia count_with_zeros() const;
  AnalysisRequest request() const {
    return {symmetry_ != Symmetry::general, settings_.permutation};
  }

  Device device_;
  Settings settings_;
  AnalysisPtr analysis_;
  Symmetry symmetry_ = Symmetry::hermitian;
  std::unique_ptr<ScaledMatrix> scaled_;
  std::unique_ptr<Multifrontal> factors_;
  std::optional<FactorProbe> probe_;
  /// Whether looser pivots have failed for this pattern.
  bool strict_ = false;
  Index rebuilt_ = 0;

  /// Without a Hermitian symmetry, only the zeros count.
  std::optional<Inertia> inertia_;
  bool singular_ = false;
  /// Whether those of a singular matrix are its own, with a pivot that is only rounding.
  bool own_factors_ = false;
  std::unique_ptr<Factorizer> augmented_;
};

}  // namespace sparsa::detail
