// Incomplete factors on a fixed layout, whose diagonal is shifted until they are stable.
#pragma once

#include "precond/incomplete/layout.hpp"
#include "precond/incomplete/probe.hpp"

namespace sparsa::detail {

class ShiftedFactors : public SingleLevel {
 public:
  bool refresh(const Matrix& a) final;
  double shift() const final { return shift_; }
  std::string summary() const final;

 protected:
  ShiftedFactors(const Matrix& a, FactorLayout layout, bool hermitian);

  /// With `shift_` and `made_dominant_` as they are. It sets `failed_` if a pivot fails.
  virtual void eliminate(const Matrix& a) = 0;
  /// Makes what was eliminated ready for `apply`.
  virtual void load() {}

  FactorLayout layout_;
  GrowthProbe probe_;
  Buffer failed_;
  double shift_ = 0;
  bool made_dominant_ = false;

 private:
  bool hermitian_;
};

/// For a layout whose nodes are single rows, and for one whose are not.
std::unique_ptr<SingleLevel> factor_by_entries(const Matrix& a, FactorLayout layout, bool cholesky);
std::unique_ptr<SingleLevel> factor_by_nodes(const Matrix& a, FactorLayout layout);

}  // namespace sparsa::detail
