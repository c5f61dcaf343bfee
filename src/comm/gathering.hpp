// A divided matrix, and blocks of its rows, made whole on rank 0. All that sends is collective.
#pragma once

#include "comm/halo.hpp"
#include "sparse/assembly.hpp"

namespace sparsa::detail {

class Gathering {
 public:
  /// What rank 0's host needs to gather the matrix, if it has not so much; otherwise 0.
  static Index bytes_lacking(const Matrix& rows, const HaloPtr& halo);

  /// Gathers the pattern. Throws MemoryError on all ranks if the matrix is too large for one.
  Gathering(const Matrix& rows, HaloPtr halo);

  Channel& channel() const { return *halo_->channel; }
  bool is_here() const { return channel().rank() == 0; }

  /// With these values, on rank 0's device. It has no pattern on the other ranks.
  Matrix matrix(const Matrix& rows) const;
  /// On rank 0's host, and empty on the other ranks.
  Block gather(ConstView own) const { return gather(own, rows_from_); }
  void scatter(ConstView whole, View own) const;

 private:
  Block gather(ConstView own, const Peers& others) const;

  HaloPtr halo_;
  /// What each of the other ranks has.
  Peers rows_from_;
  Peers entries_from_;
  Assembled whole_;
};

}  // namespace sparsa::detail
