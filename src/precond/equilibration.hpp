// Scalings that keep a method from depending on the units of the rows.
#pragma once

#include "analysis/analysis.hpp"
#include "operator/preconditioner.hpp"

namespace sparsa::detail {

/// D^2, for a positive diagonal D that brings the rows of D A D near unit norm (Ruiz, 2001). Unlike
/// Jacobi it is definite whatever A's diagonal is.
class Equilibration final : public Preconditioner {
 public:
  /// The analysis outlives this, and is read again by `refresh`.
  Equilibration(const Matrix& a, const Analysis& analysis);

  bool refresh(const Matrix& a) override;
  void apply(ConstView x, View y) override;
  const void* diagonal() const override { return squares_.view.data; }

 private:
  const Analysis& analysis_;
  Block scales_;
  Block spare_;
  Block squares_;
};

/// W A, or M / W for a preconditioner M, where W scales the rows of A to unit norm.
class Weighted final : public Operator {
 public:
  enum class Role { matrix, preconditioner };

  /// Both outlive this.
  Weighted(Operator& inner, Role role, const Block& weights, Dtype dtype);

  void reserve(int columns) override;
  void calibrate(ConstView x) override;
  void apply(ConstView x, View y) override;
  const void* diagonal() const override { return diagonal_.view.data; }
  bool capturable() const override { return inner_.capturable(); }
  bool capturable_in_parts() const override { return inner_.capturable_in_parts(); }

 private:
  void weigh(ConstView x, View y) const;

  Operator& inner_;
  Role role_;
  const Block& weights_;
  Dtype dtype_;
  Block unweighted_;
  /// Of a diagonal preconditioner, which a method can then apply on the fly. `calibrate` fills it.
  Block diagonal_;
};

}  // namespace sparsa::detail
