// The top of a level's spectrum, which sets the weights of smoothing.
#pragma once

#include "dense/views.hpp"
#include "precond/amg/cycle_matrix.hpp"

namespace sparsa::detail {

class SpectralRadius {
 public:
  explicit SpectralRadius(Device device);

  /// The largest eigenvalue of a scaled Hermitian matrix, from below, by a few steps of Lanczos.
  /// It overwrites the three vectors.
  double estimate(const CycleMatrix& a, View first, View second, View third) const;

 private:
  Buffer steps_;
  Buffer plain_product_;
};

}  // namespace sparsa::detail
