// The V-cycle, between the solver's vectors and its own, which are scaled and may be narrower.
#pragma once

#include <vector>

#include "precond/amg/cycle_level.hpp"
#include "precond/amg/spectral_radius.hpp"

namespace sparsa::detail {

class Cycle {
 public:
  /// What a vector is multiplied by on its way in and out: the first level's scale, and weights
  /// that may be null.
  struct Gate {
    const double* scale;
    const double* in;
    const double* out;
    /// Null, or the first level's phases; and whether the vector is conjugated both ways.
    const void* phases = nullptr;
    bool conjugated = false;
  };

  explicit Cycle(Device device);

  /// Adds a level under the others.
  void extend(Dtype dtype, Index rows);
  void clear();
  /// For a copy that is to be calibrated on its own.
  void separate_gains();
  std::size_t size() const { return levels_.size(); }
  CycleLevel& operator[](std::size_t depth) { return levels_[depth]; }
  const CycleLevel& operator[](std::size_t depth) const { return levels_[depth]; }

  /// Of a level whose matrix is loaded, and Hermitian.
  double radius(std::size_t depth);

  /// As Preconditioner describes them.
  void reserve(int columns);
  void calibrate(const Gate& gate, ConstView r, const Reducer& reducer) const;
  void run(const Gate& gate, ConstView r, View z, ConstView q, kernels::CgDots* dots,
           const Reducer& reducer) const;

 private:
  /// Of the levels' blocks: padded where that lets products take four columns at a time.
  int width_for(Index columns) const;

  Device device_;
  SpectralRadius radius_;
  /// A double for each column.
  Buffer gains_;
  /// That the levels have room for.
  int columns_ = 0;
  std::vector<CycleLevel> levels_;
};

}  // namespace sparsa::detail
