// Factors on a GPU, by the vendor's library.
#pragma once

#include "dense/views.hpp"
#include "direct/probe.hpp"

namespace sparsa::detail {

class VendorFactorizer final : public Factorizer {
 public:
  /// With `narrow`, right-hand sides are consistent only to single precision.
  VendorFactorizer(Device device, FactorizationOptions options, bool narrow)
      : device_(device), options_(options), narrow_(narrow) {}

  /// False if the library fails, runs out of memory or gives factors that cannot be trusted.
  bool factor(const Matrix& a) override;
  void solve(View x, Op op) override;

  FactorKind kind() const override { return kind_; }
  Index entries() const override { return entries_; }
  Device device() const override { return device_; }
  const char* name() const override { return "cudss"; }
  bool singular() const override { return singular_; }

 private:
  /// Keeps the plan if it is of this kind. One that fails is dropped.
  bool attempt(const Matrix& a, const Survey& found, FactorKind kind);
  void make_plan();
  bool factor_and_judge(const Matrix& a);

  Device device_;
  FactorizationOptions options_;
  bool narrow_;

  /// The library knows these by address.
  Matrix scaled_;
  Block b_;
  Block x_;
  std::shared_ptr<void> plan_;

  double scale_ = 1;
  FactorKind kind_ = FactorKind::automatic;
  Index entries_ = 0;
  bool singular_ = false;
};

}  // namespace sparsa::detail
