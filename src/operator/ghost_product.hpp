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
  Matrix of(const Matrix& whole) const;
  /// Into values of its pattern, which are the whole's own if it shares them.
  void copy(const Buffer& whole, const Buffer& own, BlockShape shape) const;

  PatternPtr pattern;
  std::optional<Picking> picking;
};

/// The entries in ghost columns.
class GhostProduct {
 public:
  /// The pattern is that of blocks of this size.
  GhostProduct(const DividedPattern& whole, Dtype dtype, int height = 1, int width = 1);

  /// Takes its part of the whole's values, in place.
  void load(const Buffer& values) const;
  /// As Operator's.
  void reserve(int columns);

  /// Collective, for packed blocks: sends what others read of x; and then y += factor G x, where
  /// the factor is on the device, or null for 1.
  void start(const void* x, int columns);
  void finish(const double* factor, void* y, int columns) const;

  Index bytes() const;

 private:
  HaloPtr halo_;
  Dtype dtype_;
  BlockShape shape_;
  /// Only the rows that have any, as `tails_` lists them.
  PatternPtr pattern_;
  Picking tails_;
  Buffer values_;
  /// On a GPU, whose graphs need them to stay in place: what it sends and what it gets.
  Buffer leaving_;
  Buffer arrived_;
};

class DividedOperator final : public Operator {
 public:
  DividedOperator(const Matrix& a, const HaloPtr& halo);

  /// Takes up the matrix's values, in place, after they were overwritten. It needs no other rank.
  void refresh();

  void reserve(int columns) override;
  void apply(ConstView x, View y) override;
  bool capturable() const override { return false; }
  bool capturable_in_parts() const override { return true; }

  /// The unsplit product, for a block that already holds its ghosts.
  MatrixOperator& whole() { return whole_; }

 private:
  OwnPart part_;
  MatrixOperator own_;
  GhostProduct ghosts_;
  MatrixOperator whole_;
};

}  // namespace sparsa::detail
