// C = alpha A B + beta C, for a GPU without cuBLAS. Where C is too small to fill the GPU, the inner
// dimension is cut into parts, whose products are then added in their order.
#pragma once

#include "device/kernels/kernel.hpp"

namespace sparsa::kernels {

template <class T>
struct DenseFactor {
  const T* data;
  /// The steps along the dimension that C has too, and along the inner one.
  Index outer_step;
  Index inner_step;
  bool conjugated;

  SPARSA_INLINE T at(Index outer, Index inner) const {
    const T value = data[outer * outer_step + inner * inner_step];
    return conjugated ? conjugate(value) : value;
  }
};

template <class T>
struct DenseProduct {
  DenseFactor<T> a;
  DenseFactor<T> b;
  Index rows;
  Index cols;
  Index depth;
  Index parts;
  Index part_depth;
  T alpha;
  T beta;
  T* c;
  Index row_step;
  Index col_step;
  /// A column-major product for each part, if there are several.
  T* partials;

  SPARSA_INLINE Index end_of(Index part) const { return smaller(depth, (part + 1) * part_depth); }

  SPARSA_INLINE void finish(Index row, Index col, T sum) const {
    T& element = c[row * row_step + col * col_step];
    element = beta == T{} ? alpha * sum : alpha * sum + beta * element;
  }
  SPARSA_INLINE void take(Index row, Index col, Index part, T sum) const {
    if (parts == 1) return finish(row, col, sum);
    partials[(part * cols + col) * rows + row] = sum;
  }
};

/// For one column: a sweep over each part's rows.
template <class T>
struct MultiplyDenseRows {
  DenseProduct<T> p;

  SPARSA_INLINE void operator()(Cell at) const {
    const Index part = at.row / p.rows;
    const Index row = at.row - part * p.rows;
    T sum{};
    SPARSA_UNROLL_BY(4)
    for (Index k = part * p.part_depth + at.lane, end = p.end_of(part); k < end; k += at.lanes) {
      sum += p.a.at(row, k) * p.b.at(0, k);
    }
    sum = at.sum(sum);
    if (at.lane == 0) p.take(row, 0, part, sum);
  }
};

/// A team for each tile of each part. A lane's elements are `across` apart each way.
template <class T>
struct MultiplyDenseTiles {
  static constexpr int lanes = 256;
  static constexpr int tile = 64;
  static constexpr int step = 8;
  /// The padding spreads a transposed copy over the banks.
  using Stage = T[step][tile + 1];
  struct Scratch {
    Stage a;
    Stage b;
  };
  DenseProduct<T> p;
  Index tiles_down;
  Index tiles;
  Index first_item;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index item) const {
    item += first_item;
    constexpr int across = Team::size == 1 ? 1 : 16;
    constexpr int each = tile / across;
    auto& staged = team.template scratch<Scratch>();
    const Index part = item / tiles;
    const Index top = item % tiles % tiles_down * tile;
    const Index left = item % tiles / tiles_down * tile;
    const int row = team.rank() % across;
    const int col = team.rank() / across;
    const auto each_element = [&](const auto& visit) {
      SPARSA_UNROLL
      for (int e = 0; e < each * each; ++e)
        visit(e, row + e % each * across, col + e / each * across);
    };

    T sums[each * each] = {};
    for (Index first = part * p.part_depth, end = p.end_of(part); first < end; first += step) {
      stage(team, staged.a, p.a, top, p.rows, first, end);
      stage(team, staged.b, p.b, left, p.cols, first, end);
      team.sync();
      SPARSA_UNROLL_BY(2)
      for (int k = 0; k < step; ++k) {
        each_element([&](int e, int i, int j) { sums[e] += staged.a[k][i] * staged.b[k][j]; });
      }
      team.sync();
    }
    each_element([&](int e, int i, int j) {
      if (top + i < p.rows && left + j < p.cols) p.take(top + i, left + j, part, sums[e]);
    });
  }

 private:
  /// Neighbouring lanes read along the dimension that is contiguous.
  template <class Team>
  SPARSA_INLINE static void stage(Team& team, Stage& to, const DenseFactor<T>& from, Index outer,
                                  Index outer_end, Index inner, Index inner_end) {
    for (int t = team.rank(); t < step * tile; t += Team::size) {
      const int i = from.inner_step == 1 ? t / step : t % tile;
      const int k = from.inner_step == 1 ? t % step : t / tile;
      to[k][i] =
          outer + i < outer_end && inner + k < inner_end ? from.at(outer + i, inner + k) : T{};
    }
  }
};

/// A sweep over the elements of C.
template <class T>
struct AddDenseParts {
  DenseProduct<T> p;

  SPARSA_INLINE void operator()(Cell at) const {
    T sum{};
    for (Index part = at.lane; part < p.parts; part += at.lanes)
      sum += p.partials[part * p.rows * p.cols + at.row];
    sum = at.sum(sum);
    if (at.lane == 0) p.finish(at.row % p.rows, at.row / p.rows, sum);
  }
};

}  // namespace sparsa::kernels
