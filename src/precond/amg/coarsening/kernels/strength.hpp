// Kernels that find which connections of a level's nodes are strong.
#pragma once

#include "sparse/kernels/blocks.hpp"

namespace sparsa::kernels {

/// A byte for each connection: 0 if it is weak, else its size from 1 to 127 beside the largest in
/// its row, with `mutual` added if it is strong for the neighbour too.
struct StrengthRef : PatternRef {
  static constexpr std::uint8_t mutual = 128;
  const std::uint8_t* levels;
};

/// A row whose other entries sum to less than this share of its diagonal needs only smoothing.
inline constexpr double dominated = 0.2;

/// The strength of entry (i, j), where `mode` is the smooth vector or null for ones. Entries with
/// the sign of the diagonal are weak.
template <class T>
struct ScalarCoupling {
  const T* values;
  const double* scale;
  /// Zero for unknowns that are cut off; null if there are none.
  const double* coupling;
  const T* mode;

  SPARSA_INLINE double operator()(Index i, Index p, int j) const {
    if (coupling != nullptr && coupling[j] == 0) return 0;
    const double pull =
        -real_part(mode != nullptr ? conjugate(mode[i]) * values[p] * mode[j] : values[p]);
    return scale[i] > 0 ? pull : scale[i] < 0 ? -pull : 0;
  }
};

/// The Frobenius norm of each block, with its rows and columns scaled by the diagonal.
template <class T>
struct BlockNorms {
  BlockRef<const T> a;
  const double* coupling;
  double* norms;

  SPARSA_INLINE void operator()(Cell at) const {
    const auto node = static_cast<int>(at.row);
    const Index begin = a.nodes.begin(node);
    for (int slot = at.lane; slot < a.nodes.length(node); slot += at.lanes) {
      const double* right = coupling + Index{a.nodes.columns[begin + slot]} * a.width;
      const T* row = a.block(node, slot);
      double sum = 0;
      for (int r = 0; r < a.height; ++r, row += a.stride(node)) {
        const double left = coupling[at.row * a.height + r];
        for (int c = 0; c < a.width; ++c) sum += squared(left * (right[c] * row[c]));
      }
      norms[begin + slot] = ::sqrt(sum);
    }
  }
};

struct GivenCoupling {
  const double* norms;
  SPARSA_INLINE double operator()(Index /*i*/, Index p, int /*j*/) const { return norms[p]; }
};

/// Each node's largest coupling, or -1 if it is to be left out of the coarse level.
template <class Coupling>
struct LargestCoupling {
  static constexpr int one_column_lanes = 1 + other_lanes;
  PatternRef a;
  Coupling coupling;
  double* largest;

  SPARSA_INLINE void operator()(Cell at) const {
    double most = 0;
    double margin = 0;
    for (Index p = a.begin(at.row) + at.lane, end = a.end(at.row); p < end; p += at.lanes) {
      const int j = a.columns[p];
      const double size = coupling(at.row, p, j);
      margin += j == at.row ? -dominated * ::fabs(size) : ::fabs(size);
      if (j != at.row) most = larger(most, size);
    }
    most = at.max(most);
    margin = at.sum(margin);
    if (at.lane == 0) largest[at.row] = most > 0 && margin > 0 ? most : -1;
  }
};

template <class Coupling>
struct MarkStrong {
  static constexpr int one_column_lanes = 1 + other_lanes;
  enum { strong, mutual, repelling, attracting };
  using Totals = TotalsOf<4>;
  PatternRef a;
  Coupling coupling;
  const double* largest;
  double threshold;
  std::uint8_t* levels;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const double mine = largest[at.row];
    const double unit = 1 / mine;
    for (Index p = a.begin(at.row) + at.lane, end = a.end(at.row); p < end; p += at.lanes) {
      const int j = a.columns[p];
      const double theirs = largest[j];
      const double size = j != at.row && mine > 0 ? coupling(at.row, p, j) : 0;
      int level = 0;
      if (size > 0 && theirs > 0 && size >= threshold * mine) {
        level = 1 + static_cast<int>(126 * smaller(size * unit, 1.0));
        totals.add(strong, 1);
        if (size >= threshold * theirs) {
          level += StrengthRef::mutual;
          totals.add(mutual, 1);
        }
      }
      if (size < 0) totals.add(repelling, -size * unit);
      if (size > 0) totals.add(attracting, size * unit);
      levels[p] = static_cast<std::uint8_t>(level);
    }
  }
};

}  // namespace sparsa::kernels
