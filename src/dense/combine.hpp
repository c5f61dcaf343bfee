// Combining and measuring the columns of packed blocks, of 1 to 32 columns, from the host.
#pragma once

#include <sparsa/view.hpp>
#include <vector>

#include "dense/kernels/combine.hpp"

namespace sparsa::detail {

struct ColumnSize {
  /// The weighted 2-norm. Its squares may overflow or underflow.
  double norm;
  /// The largest real or imaginary part; infinite if any is not finite.
  double largest;
};

/// y = of_x x + of_y y in each column, and the sizes of the result. x may be y.
std::vector<ColumnSize> combine(const std::vector<kernels::ColumnFactors>& factors, ConstView x,
                                View y, kernels::RowFactors weights = {});
/// With the same factors for all.
std::vector<ColumnSize> combine(double of_x, ConstView x, double of_y, View y,
                                kernels::RowFactors weights = {});
std::vector<ColumnSize> scale_each(const std::vector<double>& factors, View x);
std::vector<ColumnSize> sizes_of(ConstView x, kernels::RowFactors weights = {});

/// For each column, the power of two that brings it near 1. Throws ValueError, with `name`, for a
/// value that is not finite.
std::vector<double> unit_scales(ConstView x, const char* name);

/// The 2-norm of a packed vector, without overflow in its squares.
double norm_of(ConstView vector);

}  // namespace sparsa::detail
