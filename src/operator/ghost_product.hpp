// The product of one rank's rows with a divided vector, in two parts: the part in the rank's own
// columns runs while the ghosts travel.
#pragma once

#include <optional>

#include "comm/rows.hpp"
#include "operator/matrix_operator.hpp"

namespace sparsa::detail {

/// The entries in a rank's own columns. If there are no others it shares the arrays.
struct OwnPart {
  OwnPart(const PatternPtr& whole, Index own);
  Buffer values(const Buffer& whole, BlockShape shape) const;
  Matrix of(const Matrix& whole) const;

  PatternPtr pattern;
  std::optional<Picking> picking;
};

/// The entries in ghost columns.
class GhostProduct {
 public:
  /// The pattern is that of blocks of this size.
  GhostProduct(const DividedPattern& whole, const Buffer& values, Dtype dtype, int height = 1,
               int width = 1);

  /// Collective, for packed blocks: sends what others read of x; and then y += factor G x, where
  /// the factor is on the device, or null for 1.
  void start(const void* x, int columns) const;
  void finish(const double* factor, void* y, int columns) const;

  Index bytes() const;

 private:
  HaloPtr halo_;
  Dtype dtype_;
  BlockShape shape_;
  /// Only the rows that have any, which `rows_` lists as ints.
  PatternPtr pattern_;
  Buffer rows_;
  Buffer values_;
};

/// It follows no later change of the matrix's values.
class DividedOperator final : public Operator {
 public:
  DividedOperator(const Matrix& a, const HaloPtr& halo);

  void reserve(int columns) override { own_.reserve(columns); }
  void apply(ConstView x, View y) override;
  bool capturable() const override { return false; }

  /// The unsplit product, for a block that already holds its ghosts.
  MatrixOperator& whole() { return whole_; }

 private:
  MatrixOperator own_;
  GhostProduct ghosts_;
  MatrixOperator whole_;
};

}  // namespace sparsa::detail
