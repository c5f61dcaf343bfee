// Extended-precision numbers that carry their sensitivity to rounding of the data.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "analysis/kernels/analysis.hpp"

namespace sparsa::detail {

using Extended = long double;
using ExtendedVector = std::vector<Extended>;

/// A value, and its derivatives along a few random relative changes of the matrix's entries. Unlike
/// a running bound on its error, they cancel where the value does.
struct Figure {
  static constexpr int samples = 4;
  Extended value = 0;
  std::array<double, samples> shifts = {};

  double size() const { return std::abs(static_cast<double>(value)); }
  double doubt() const {
    double most = 0;
    for (const double shift : shifts) most = std::max(most, std::abs(shift));
    return most;
  }

  Figure operator/(const Figure& divisor) const {
    Figure quotient{value / divisor.value};
    const auto ratio = static_cast<double>(quotient.value);
    for (int k = 0; k < samples; ++k) {
      quotient.shifts[k] =
          (shifts[k] - ratio * divisor.shifts[k]) / static_cast<double>(divisor.value);
    }
    return quotient;
  }
};

/// A number in (-1, 1) that looks random.
inline double scatter(Index position, int sample) {
  const auto key = static_cast<std::uint64_t>(position * Figure::samples + sample + 1);
  return static_cast<double>(kernels::mix_bits(kernels::mix_bits(key)) >> 11) * 0x1p-52 - 1;
}

/// A sparse row, in any order.
struct FigureRow {
  std::vector<int> columns;
  std::vector<Figure> values;

  int size() const { return static_cast<int>(columns.size()); }
  void add(int column, const Figure& value) {
    columns.push_back(column);
    values.push_back(value);
  }
};

}  // namespace sparsa::detail
