// Runs of a rank's rows, each grown by layers of its neighbours, as the blocks of one matrix.
#pragma once

#include <optional>

#include "comm/overlap.hpp"

namespace sparsa::detail {

/// With a halo, all calls are collective.
class Subdomains {
 public:
  /// So many runs on this rank, or one for each row if it has fewer.
  Subdomains(const Matrix& a, const HaloPtr& halo, Index count, int layers);

  /// Block diagonal. It stays in place.
  const Matrix& matrix() const { return stack_; }
  /// Takes A's values. `absorption` is as kernels::CloseCutRows has it.
  void load(const Matrix& a, double absorption);

  /// Which rows of a subdomain take part: all, or only those of its run.
  enum class Rows { all, run };
  void reserve(int columns);
  /// From the rank's rows of a block to the stack's, with zeros in those that take no part.
  void spread(Rows rows, ConstView x, View stacked) const;
  /// Its adjoint.
  void collect(Rows rows, ConstView stacked, View x) const;

 private:
  struct Neighbourhood;
  struct Stacking;
  Neighbourhood fetch_neighbourhood(const Matrix& a, const HaloPtr& halo, int layers);
  void add_ghosts_to_owners(int columns) const;

  std::optional<Overlap> overlap_;
  /// Its ghosts are the other ranks' rows that are in a subdomain.
  HaloPtr halo_;
  Matrix stack_;
  /// For each entry of the stack, the Index of its source, or -1.
  Buffer sources_;
  Buffer cut_rows_;
  Index cut_count_ = 0;
  Buffer lost_entries_;
  /// Ints. For each row of the stack, the row that it copies; and the same, or -1 outside its run.
  Buffer origins_;
  Buffer run_origins_;
  /// For each of the rank's rows, its int row in the stack; and for each known row, all its copies.
  Buffer homes_;
  PatternPtr copies_;
  /// Room for a block with its ghosts.
  Block known_;
};

}  // namespace sparsa::detail
