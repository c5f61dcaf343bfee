// Factors on the host: each strategy in turn, until one is stable.
#pragma once

#include "direct/numeric/eigen_factors.hpp"
#include "direct/strategy.hpp"

namespace sparsa::detail {

class HostFactorizer final : public Factorizer {
 public:
  /// With `narrow`, right-hand sides are consistent only to single precision.
  HostFactorizer(std::shared_ptr<Orderings> orderings, FactorizationOptions options, bool narrow)
      : orderings_(std::move(orderings)), options_(options), narrow_(narrow) {}

  /// The matrix has the orderings' pattern. What it cannot factor, it refuses.
  bool factor(const Matrix& a) override;
  void solve(View x, Op op) override;

  /// On the host, in double precision, for a matrix of this type.
  LuFactors lu(Dtype dtype) const;

  FactorKind kind() const override { return factors_->kind(); }
  Index entries() const override { return factors_->entries(); }
  Device device() const override { return {}; }
  const char* name() const override { return "eigen"; }
  bool singular() const override { return singular_; }
  bool regularised() const override { return singular_ && !own_factors_; }

 private:
  /// Whether that gives sound factors.
  bool try_first_strategy(const Matrix& a, const Survey& found);
  void factor_scaled(const Matrix& a, const Matrix& given, const Survey& found);
  void factor_singular(const Matrix& a, const Survey& found, const Strategies& strategies);
  bool try_semidefinite(const Matrix& a, const Survey& found, const Strategies& strategies);
  /// LU of a regularised matrix.
  bool try_pivoted(const Matrix& a);
  /// False if a pivot is zero.
  bool attempt(const Matrix& a, const Strategies& strategies, FactorStrategy strategy,
               double shift = 0);
  void note_singular(const std::string& cause);
  /// Of a singular matrix's scaled diagonal: a little over the rounding of its entries.
  double shift() const { return narrow_ ? 0x1p-22 : 0x1p-47; }

  std::shared_ptr<Orderings> orderings_;
  FactorizationOptions options_;
  bool narrow_;

  std::shared_ptr<EigenFactors> factors_;
  /// What `factors_` was made with. While that stays, so does Eigen's analysis.
  std::tuple<OrderingPtr, FactorStrategy, double> recipe_;
  std::vector<double> row_scales_;
  std::vector<double> column_scales_;
  bool singular_ = false;
  /// Whether those of a singular matrix are its own, with a pivot that is only rounding.
  bool own_factors_ = false;
  bool augmented_ = false;
};

}  // namespace sparsa::detail
