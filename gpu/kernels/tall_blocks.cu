// The products of dense/kernels/tall_blocks.hpp. A warp multiplies 8 x 4 by 4 x 8 tiles, which it
// loads straight from global memory: lane 4 i + k holds element (i, k) of the first and (k, i) of
// the second, and elements (i, 2 k) and (i, 2 k + 1) of their product.
#include "dense/kernels/tall_blocks.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

/// For data that no thread writes meanwhile.
SPARSA_INLINE double load_constant(const double* address) {
#ifdef __CUDACC__
  return __ldg(address);
#else
  return *address;
#endif
}

/// sums[i][j] += a[i] b[j], for the first `down` and `across` tiles.
template <int Down, int Across>
SPARSA_INLINE void add_products(double (&sums)[Down][Across][2], const double (&a)[Down],
                                const double (&b)[Across], int down, int across) {
#if __CUDA_ARCH__ >= 800
  SPARSA_UNROLL
  for (int i = 0; i < Down; ++i) {
    SPARSA_UNROLL
    for (int j = 0; j < Across; ++j) {
      if (i >= down || j >= across) continue;
      asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                   : "+d"(sums[i][j][0]), "+d"(sums[i][j][1])
                   : "d"(a[i]), "d"(b[j]));
    }
  }
#else
  const int lane = thread_in_block() % 32;
  SPARSA_UNROLL_BY(1)
  for (int k = 0; k < 4; ++k) {
    double factors[Across][2];
    SPARSA_UNROLL
    for (int j = 0; j < 2 * Across; ++j) {
      factors[j / 2][j % 2] = from_lane(~0U, b[j / 2], lane % 4 * 8 + j % 2 * 4 + k, 32);
    }
    SPARSA_UNROLL
    for (int i = 0; i < Down; ++i) {
      if (i >= down) continue;
      const double factor = from_lane(~0U, a[i], k, 4);
      SPARSA_UNROLL
      for (int j = 0; j < 2 * Across; ++j) {
        if (j < 2 * across) sums[i][j / 2][j % 2] += factor * factors[j / 2][j % 2];
      }
    }
  }
#endif
}

/// The tiles that hold the columns from `first` to `width`.
SPARSA_INLINE int tiles_for(int first, int width) { return (width - first + 7) / 8; }

/// Walks down a lane's column in each of `Count` tiles, four rows at a time.
template <int Count>
struct TileColumns {
  const double* next[Count];
  int jump[Count];
  int used;

  SPARSA_INLINE TileColumns(const SideBySide<const double>& blocks, int first, Index row)
      : used(tiles_for(first, blocks.width())) {
    SPARSA_UNROLL
    for (int i = 0; i < Count; ++i) {
      const auto column = blocks.column(first + 8 * i + thread_in_block() % 32 / 4);
      next[i] = column.top + row * column.stride;
      jump[i] = 4 * column.stride;
    }
  }

  SPARSA_INLINE void load(bool exists, double (&values)[Count]) {
    SPARSA_UNROLL
    for (int i = 0; i < Count; ++i) {
      values[i] = exists && i < used ? load_constant(next[i]) : 0.0;
      next[i] += jump[i];
#ifdef __CUDACC__
      // Otherwise the compiler keeps a pointer for each unrolled load, and runs out of registers.
      asm("" : "+l"(next[i]), "+r"(jump[i]));
#endif
    }
  }
};

}  // namespace

template <class Team>
SPARSA_INLINE void GramOfChunks::operator()(Team& team, Index item) const {
  constexpr int down = patch_rows / 8;
  constexpr int across = patch_cols / 8;
  constexpr int warps = lanes / 32;
  constexpr int depth = step / warps / 4;
  const int lane = team.rank() % 32;
  const int warp = team.rank() / 32;
  const int chunk = static_cast<int>(item) / patches;
  const int patch = static_cast<int>(item) % patches;
  const int top = patch / patches_across * patch_rows;
  const int side = patch % patches_across * patch_cols;
  const Index begin = chunk * chunk_rows + warp * (chunk_rows / warps);
  const int count = static_cast<int>(smaller(chunk_rows / warps, rows - begin));
  TileColumns<down> first(left, top, begin + lane % 4);
  TileColumns<across> second(right, side, begin + lane % 4);

  double sums[down][across][2] = {};
  SPARSA_UNROLL_BY(1)
  for (int start = 0; start < count; start += 4 * depth) {
    // All loads come first, so that enough of them are in flight.
    double a[depth][down];
    double b[depth][across];
    SPARSA_UNROLL
    for (int d = 0; d < depth; ++d) {
      const bool exists = start + 4 * d + lane % 4 < count;
      first.load(exists, a[d]);
      second.load(exists, b[d]);
    }
    SPARSA_UNROLL
    for (int d = 0; d < depth; ++d) {
      add_products(sums, a[d], b[d], first.used, second.used);
    }
  }

  double* shared = team.template scratch<Scratch>().sums;
  SPARSA_UNROLL_BY(1)
  for (int turn = 0; turn < warps; ++turn) {
    if (turn == warp) {
      SPARSA_UNROLL
      for (int t = 0; t < down * across * 2; ++t) {
        const int i = t / 2 / across;
        const int j = t / 2 % across;
        double& sum = shared[(8 * i + lane / 4) * patch_cols + 8 * j + lane % 4 * 2 + t % 2];
        sum = turn == 0 ? sums[i][j][t % 2] : sum + sums[i][j][t % 2];
      }
    }
    team.sync();
  }
  double* result = partials + Index{chunk} * left.width() * right.width();
  for (int t = team.rank(); t < patch_rows * patch_cols; t += lanes) {
    const int i = top + t / patch_cols;
    const int j = side + t % patch_cols;
    if (i < left.width() && j < right.width()) result[Index{i} * right.width() + j] = shared[t];
  }
}

template <class Team>
SPARSA_INLINE void CombineTallColumns::operator()(Team& team, Index item) const {
  constexpr int tiles = patch / 8;
  constexpr int depth = step / 4;
  const int lane = team.rank();
  const Index strip = patches_across == 1 ? item : item / patches_across;
  const Index top = strip * patch + lane / 4;
  const int side = static_cast<int>(item - strip * patches_across) * patch;
  const int across = tiles_for(side, to.width());
  const Index pitch = Index{patches_across} * patch;
  // In this order of the columns, each store below fills whole sectors.
  const double* mine = weights + lane % 4 * pitch + side + lane / 8 + lane / 4 % 2 * 4;

  double sums[tiles][tiles][2] = {};
  for (int start = 0; start < from.width(); start += step) {
    double a[depth][tiles];
    SPARSA_UNROLL
    for (int d = 0; d < depth; ++d) {
      const int k = start + 4 * d + lane % 4;
      const auto column = from.column(k);
      SPARSA_UNROLL
      for (int i = 0; i < tiles; ++i) {
        const Index row = top + 8 * i;
        a[d][i] =
            row < rows && k < from.width() ? load_constant(column.top + row * column.stride) : 0.0;
      }
    }
    SPARSA_UNROLL
    for (int d = 0; d < depth; ++d) {
      if (start + 4 * d >= from.width()) break;
      double b[tiles];
      SPARSA_UNROLL
      for (int j = 0; j < tiles; ++j) b[j] = load_constant(mine + (start + 4 * d) * pitch + 8 * j);
      add_products(sums, a[d], b, tiles, across);
    }
  }

  SPARSA_UNROLL
  for (int j = 0; j < 2 * tiles; ++j) {
    const int k = side + 4 * j + lane % 4;
    if (k >= to.width()) break;
    const auto column = to.column(k);
    SPARSA_UNROLL
    for (int i = 0; i < tiles; ++i) {
      const Index row = top + 8 * i;
      if (row < rows) column.top[row * column.stride] = sums[i][j / 2][j % 2];
    }
  }
}

namespace {

const gpu::Kernels<GramOfChunks, AddChunks, CombineTallColumns> all;

}  // namespace
}  // namespace sparsa::kernels
