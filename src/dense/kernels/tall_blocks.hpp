// Dense products with tall blocks of doubles. A complex block counts as one of twice the width.
//
// The two products run on a GPU's matrix units, so their bodies are in gpu/kernels/tall_blocks.cu.
// Their twins are in src/dense/tall_blocks_host.cpp.
#pragma once

#include "device/kernels/kernel.hpp"

namespace sparsa::kernels {

inline constexpr int most_blocks = 4;

/// Row-major blocks of one height, side by side. R is double, or const double.
template <class R>
struct SideBySide {
  struct Column {
    R* top;
    int stride;
  };

  R* data[most_blocks];
  int stride[most_blocks];
  /// Where each block starts. Those that are absent start at the end.
  int first[most_blocks + 1];

  SPARSA_INLINE int width() const { return first[most_blocks]; }

  /// Past the end it is the last one.
  SPARSA_INLINE Column column(int which) const {
    which = smaller(which, width() - 1);
    Column found{data[0] + which, stride[0]};
    SPARSA_UNROLL
    for (int b = 1; b < most_blocks; ++b) {
      if (which >= first[b]) found = {data[b] + (which - first[b]), stride[b]};
    }
    return found;
  }
};

/// left^T right for each chunk of rows. A team takes one patch of one chunk's result.
struct GramOfChunks {
  static constexpr int lanes = 128;
  static constexpr int patch_rows = 48;
  static constexpr int patch_cols = 32;
  /// The rows that a team takes at a time, which divide a chunk's.
  static constexpr int step = 64;
  struct Scratch {
    double sums[patch_rows * patch_cols];
  };

  SideBySide<const double> left;
  SideBySide<const double> right;
  Index rows;
  Index chunk_rows;
  int patches_across;
  int patches;
  /// A row-major matrix for each chunk.
  double* partials;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index item) const;
};

struct AddChunks {
  const double* partials;
  Index chunks;
  Index entries;
  double* sums;

  SPARSA_INLINE void operator()(Cell at) const {
    double sum = 0;
    SPARSA_UNROLL_BY(8)
    for (Index chunk = at.lane; chunk < chunks; chunk += at.lanes) {
      sum += partials[chunk * entries + at.row];
    }
    sum = at.sum(sum);
    if (at.lane == 0) sums[at.row] = sum;
  }
};

/// to = from weights. A team takes one square patch of `to`.
struct CombineTallColumns {
  static constexpr int lanes = subgroup_size;
  static constexpr int patch = 32;
  /// The columns of `from` that a team takes at a time.
  static constexpr int step = 16;

  SideBySide<const double> from;
  SideBySide<double> to;
  Index rows;
  int patches_across;
  /// Row-major, and padded with zeros to whole steps and patches.
  const double* weights;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index item) const;
};

}  // namespace sparsa::kernels
