// The dense products of a factorisation: tensor cores on a GPU, and OpenBLAS on the CPU.
#pragma once

#include "direct/numeric/kernels/front.hpp"

#ifndef SPARSA_GPU
#include <algorithm>

#include "dense/host_product.hpp"
#endif

namespace sparsa::kernels::frontal {

inline constexpr int gpu_tile = 64;
inline constexpr int host_tile = 256;
/// How far above the diagonal the CPU's products may write in a triangle.
inline constexpr int host_overhang = 48;

/// result = given - A B^T. All are column-major; A and B share a stride, as the other two do.
template <class W>
struct Product {
  int rows;
  int columns;
  int depth;
  const W* a;
  const W* b;
  int stride;
  const W* given;
  W* result;
  int result_stride;
  /// Only entries with column - row up to this are wanted.
  int diagonal = largest_int;

  SPARSA_INLINE Product tile(int row, int column, int most_rows, int most_columns) const {
    const Index corner = row + Index{column} * result_stride;
    return {smaller(most_rows, rows - row),
            smaller(most_columns, columns - column),
            depth,
            a + row,
            b + column,
            stride,
            given + corner,
            result + corner,
            result_stride,
            diagonal == largest_int ? largest_int : diagonal + row - column};
  }
  SPARSA_INLINE bool empty() const { return rows <= 0 || columns <= 0 || diagonal <= -rows; }
  SPARSA_INLINE bool wants(int row, int column) const {
    return row < rows && column < columns && column - row <= diagonal;
  }
};

/// y -= A x, with row i in lane i modulo the team's size. The elements of x are `step` apart.
template <class W, class Team>
SPARSA_INLINE void subtract_columns([[maybe_unused]] Team& team, W* y, const W* a, const W* x,
                                    Index stride, Index step, int rows, int depth) {
#ifdef SPARSA_GPU
  for (int i = team.rank(); i < rows; i += Team::size) {
    W sum = y[i];
    SPARSA_UNROLL_BY(8)
    for (int k = 0; k < depth; ++k) sum -= a[i + k * stride] * x[k * step];
    y[i] = sum;
  }
#else
  int k = 0;
  for (; k + 4 <= depth; k += 4, a += 4 * stride, x += 4 * step) {
    const W factors[4] = {x[0], x[step], x[2 * step], x[3 * step]};
    SPARSA_SIMD
    for (int i = 0; i < rows; ++i) {
      y[i] -= a[i] * factors[0] + a[i + stride] * factors[1] + a[i + 2 * stride] * factors[2] +
              a[i + 3 * stride] * factors[3];
    }
  }
  for (; k < depth; ++k, a += stride, x += step) {
    const W factor = x[0];
    SPARSA_SIMD
    for (int i = 0; i < rows; ++i) y[i] -= a[i] * factor;
  }
#endif
}

#ifdef SPARSA_GPU

/// A GPU's tile, whose warps each take 32 x 32 entries.
template <class W, int Rows, int Columns>
struct Tile {
  static constexpr int planes = complex_type<W> ? 2 : 1;
  static constexpr int depth = 8;
  static constexpr int stages = 4 / planes;
  static constexpr int lanes = Rows / 32 * Columns;
  /// The padding spreads a warp's loads over the banks.
  struct Stage {
    double a[planes][depth][Rows + 4];
    double b[planes][depth][Columns + 4];
  };
  struct Scratch {
    Stage ring[stages];
  };

  template <class Team>
  SPARSA_INLINE static void subtract(Team& team, Scratch& staged, const Product<W>& product) {
    const int warp = team.rank() / 32;
    const int top = warp % (Rows / 32) * 32;
    const int left = warp / (Rows / 32) * 32;
    const int row = top + team.rank() % 32 / 4;
    Stream<Rows> from_a(product.a, product.rows, product.stride);
    Stream<Columns> from_b(product.b, product.columns, product.stride);
    int unread = product.depth;
    const auto request = [&](Stage& stage) {
      if (unread >= depth) {
        from_a.copy(stage.a, depth);
        from_b.copy(stage.b, depth);
      } else if (unread > 0) {
        from_a.copy(stage.a, unread);
        from_b.copy(stage.b, unread);
      }
      unread -= depth;
#if __CUDA_ARCH__ >= 800
      asm volatile("cp.async.commit_group;");
#endif
    };
    SPARSA_UNROLL
    for (int s = 0; s < stages - 1; ++s) request(staged.ring[s]);

    // A B^T - given. Lane 4 i + k holds columns 2 k and 2 k + 1 of rows i and i + 8 of each 16 x 8.
    double sums[planes][8][4];
    const auto each_entry = [&](const auto& visit) {
      SPARSA_UNROLL
      for (int t = 0; t < 32; ++t) {
        const int i = row + t / 16 * 16 + t / 2 % 2 * 8;
        const int j = left + t / 4 % 4 * 8 + team.rank() % 4 * 2 + t % 2;
        visit(product.wants(i, j), i + Index{j} * product.result_stride, sums[0][t / 4][t % 4],
              sums[planes - 1][t / 4][t % 4]);
      }
    };
    each_entry([&](bool wanted, Index at, double& re, double& im) {
      const W given = wanted ? product.given[at] : W{};
      im = -imag_part(given);
      re = -real_part(given);
    });

    const bool busy = !product.tile(top, left, 32, 32).empty();
    SPARSA_UNROLL_BY(1)
    for (int first = 0; first < product.depth; first += stages * depth) {
      SPARSA_UNROLL
      for (int s = 0; s < stages; ++s) {
        if (first + s * depth >= product.depth) break;
#if __CUDA_ARCH__ >= 800
        asm volatile("cp.async.wait_group %0;" ::"n"(stages - 2) : "memory");
#endif
        team.sync();
        request(staged.ring[(s + stages - 1) % stages]);
        if (busy) add_stage(sums, staged.ring[s], row, left);
      }
    }
    each_entry([&](bool wanted, Index at, double& re, double& im) {
      if (wanted) product.result[at] = convert<W>(Complex<double>{-re, -im});
    });
    team.sync();
  }

 private:
  /// A lane's walk along one row of an operand. Past the last row, it repeats that.
  template <int Count>
  struct Stream {
    static constexpr int across = lanes / Count;
    const W* next;
    Index jump;

    SPARSA_INLINE Stream(const W* operand, int rows, int stride)
        : next(operand + smaller<int>(thread_in_block() % Count, rows - 1) +
               Index{stride} * (thread_in_block() / Count)),
          jump(Index{stride} * across) {}

    /// Starts to copy a stage's columns, with zeros for all but the first `count`.
    SPARSA_INLINE void copy(double (&to)[planes][depth][Count + 4], int count) {
      SPARSA_UNROLL
      for (int turn = 0; turn < depth / across; ++turn, next += jump) {
        const int k = turn * across + thread_in_block() / Count % across;
        SPARSA_UNROLL
        for (int plane = 0; plane < planes; ++plane) {
          double& target = to[plane][k][thread_in_block() % Count];
          const double* source = reinterpret_cast<const double*>(next) + plane;
          if (k >= count) {
            target = 0;
            continue;
          }
#if __CUDA_ARCH__ >= 800
          asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(
                           static_cast<unsigned>(__cvta_generic_to_shared(&target))),
                       "l"(source));
#else
          target = *source;
#endif
        }
      }
    }
  };

  SPARSA_INLINE static void add_stage(double (&sums)[planes][8][4], const Stage& stage, int row,
                                      int left) {
    SPARSA_UNROLL
    for (int k = 0; k < depth; k += 4) {
      add<false>(sums[0], stage.a[0] + k, stage.b[0] + k, row, left);
      if constexpr (planes == 2) {
        add<true>(sums[0], stage.a[1] + k, stage.b[1] + k, row, left);
        add<false>(sums[1], stage.a[0] + k, stage.b[1] + k, row, left);
        add<false>(sums[1], stage.a[1] + k, stage.b[0] + k, row, left);
      }
    }
  }

  /// Adds the products of four columns.
  template <bool Negated>
  SPARSA_INLINE static void add(double (&sums)[8][4], const double (*a)[Rows + 4],
                                const double (*b)[Columns + 4], int row, int left) {
    const int quad = thread_in_block() % 4;
    SPARSA_UNROLL
    for (int t = 0; t < 8; ++t) {
      double(&sum)[4] = sums[t];
      const int i = row + t / 4 * 16;
      const int j = left + t % 4 * 8;
#if __CUDA_ARCH__ >= 800
      const double loaded = b[quad][j + thread_in_block() % 32 / 4];
      const double factor = Negated ? -loaded : loaded;
#if __CUDA_ARCH__ >= 900
      asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
          "{%0, %1, %2, %3};"
          : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
          : "d"(a[quad][i]), "d"(a[quad][i + 8]), "d"(factor));
#else
      SPARSA_UNROLL
      for (int half = 0; half < 2; ++half) {
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(sum[2 * half]), "+d"(sum[2 * half + 1])
            : "d"(a[quad][i + 8 * half]), "d"(factor));
      }
#endif
#else
      SPARSA_UNROLL
      for (int e = 0; e < 16; ++e) {
        const double term = a[e / 4][i + e / 2 % 2 * 8] * b[e / 4][j + 2 * quad + e % 2];
        sum[e % 4] += Negated ? -term : term;
      }
#endif
    }
  }
};

/// For a product too small to be staged. A lane takes four columns of a row.
template <class W, class Team>
SPARSA_INLINE void subtract_unstaged(Team& team, const Product<W>& product) {
  for (int t = team.rank(); t < product.rows * pieces(product.columns, 4); t += Team::size) {
    const int i = t % product.rows;
    const int j = t / product.rows * 4;
    if (!product.wants(i, j)) continue;
    W sums[4];
    SPARSA_UNROLL
    for (int e = 0; e < 4; ++e) {
      sums[e] = product.wants(i, j + e) ? product.given[i + (j + e) * product.result_stride] : W{};
    }
    SPARSA_UNROLL_BY(2)
    for (int k = 0; k < product.depth; ++k) {
      const W a = product.a[i + k * product.stride];
      SPARSA_UNROLL
      for (int e = 0; e < 4; ++e) {
        sums[e] -= a * product.b[smaller(j + e, product.columns - 1) + k * product.stride];
      }
    }
    SPARSA_UNROLL
    for (int e = 0; e < 4; ++e) {
      if (product.wants(i, j + e)) product.result[i + (j + e) * product.result_stride] = sums[e];
    }
  }
}

#else

template <class W, class Team>
SPARSA_INLINE void subtract_unstaged(Team& team, const Product<W>& product) {
  const auto first_row = [&](int column) { return column - smaller(column, product.diagonal); };
  for (int j = 0; j < product.columns && product.given != product.result; ++j) {
    const Index top = Index{j} * product.result_stride;
    std::copy_n(product.given + top, product.rows, product.result + top);
  }
  // A call of the library costs as much as about this many multiplications.
  constexpr Index worth_a_call = 600;
  const bool tiny = Index{product.rows} * product.columns * product.depth < worth_a_call;
  const int each = tiny ? 1 : product.diagonal < product.columns - 1 ? host_overhang : host_tile;
  for (int j = 0; j < product.columns && first_row(j) < product.rows; j += each) {
    const Product<W> part = product.tile(first_row(j), j, product.rows, each);
    if (tiny) {
      subtract_columns(team, part.result, part.a, part.b, part.stride, part.stride, part.rows,
                       part.depth);
    } else {
      detail::subtract_product(part.rows, part.columns, part.depth, part.a, part.stride, part.b,
                               part.stride, part.result, part.result_stride);
    }
  }
}

template <class W, int Rows, int Columns>
struct Tile {
  static constexpr int lanes = 1;
  using Scratch = NoScratch;

  template <class Team>
  SPARSA_INLINE static void subtract(Team& team, Scratch& /*staged*/, const Product<W>& product) {
    subtract_unstaged(team, product);
  }
};

#endif

}  // namespace sparsa::kernels::frontal
