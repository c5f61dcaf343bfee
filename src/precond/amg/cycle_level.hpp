// One level's part in a V-cycle, on the scaled matrices.
#pragma once

#include <vector>

#include "dense/views.hpp"
#include "precond/amg/coarsest.hpp"
#include "precond/amg/cycle_matrix.hpp"

namespace sparsa::detail {

class CycleLevel {
 public:
  CycleLevel(Device device, Dtype dtype, Index rows);

  /// One or two weights, as many at each call; a captured cycle sees the new values. With none, the
  /// level only hands its vectors to the next, which is the same one on fewer ranks. What the next
  /// level finds is multiplied by `correction`.
  void set_smoothing(const std::vector<double>& weights, double correction = 1);
  void reserve(int columns);

  /// Approximates A^-1 b, where the levels below follow this one in memory, down to `last`. Returns
  /// the result, which is in x or in `spare`.
  void* run(const CycleLevel* last, int columns) const;

  Index bytes() const;

  /// The last level has no transfers, and either `a` or `inverse`.
  CycleMatrix a;
  CycleMatrix p;
  CycleMatrix r;
  Coarsest inverse;
  Block b;
  Block x;
  Block spare;

 private:
  int steps_ = 0;
  Buffer weights_;
};

}  // namespace sparsa::detail
