// Products with tall blocks on the CPU: a strip of rows at a time is packed,
// and multiplied in tiles that stay in registers.
#include "dense/tall_blocks.hpp"
#include "device/cpu/parallel.hpp"

// No target_clones under ThreadSanitizer: their resolver runs before it is initialised.
#if defined(__SANITIZE_THREAD__)
#define SPARSA_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define SPARSA_THREAD_SANITIZER
#endif
#endif

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(SPARSA_THREAD_SANITIZER)
#define SPARSA_WITH_FMA __attribute__((target_clones("fma", "default")))
#else
#define SPARSA_WITH_FMA
#endif

namespace sparsa::detail {
namespace {

using kernels::SideBySide;

constexpr Index strip = 32;
constexpr Index tile_rows = 4;
constexpr Index tile_cols = 8;
/// Chunks do not depend on the number of threads, so neither does the result.
constexpr Index most_chunks = 128;
constexpr Index least_chunk = 8 * strip;

using Four = double __attribute__((vector_size(32), aligned(8), may_alias));

Index rounded_up(Index count, Index unit) { return (count + unit - 1) / unit * unit; }

struct Factor {
  const double* data;
  Index row_stride;
  Index col_stride = 1;
};

/// c = a b, or c += a b, for a row-major b and c of whole tiles.
SPARSA_WITH_FMA void multiply_tiles(Factor a, Factor b, Index rows, Index inner, Index cols,
                                    bool add, double* c) {
  for (Index i = 0; i < rows; i += tile_rows) {
    for (Index j = 0; j < cols; j += tile_cols) {
      Four sums[tile_rows][2] = {};
      for (Index k = 0; k < inner; ++k) {
        const auto* factors = reinterpret_cast<const Four*>(b.data + k * b.row_stride + j);
#pragma GCC unroll 4
        for (Index r = 0; r < tile_rows; ++r) {
          const double factor = a.data[(i + r) * a.row_stride + k * a.col_stride];
          sums[r][0] += factor * factors[0];
          sums[r][1] += factor * factors[1];
        }
      }
#pragma GCC unroll 4
      for (Index r = 0; r < tile_rows; ++r) {
        auto* target = reinterpret_cast<Four*>(c + (i + r) * cols + j);
        target[0] = add ? target[0] + sums[r][0] : sums[r][0];
        target[1] = add ? target[1] + sums[r][1] : sums[r][1];
      }
    }
  }
}

/// Some rows of the blocks, padded to whole tiles.
template <class R>
struct Strip {
  explicit Strip(const SideBySide<R>& blocks)
      : blocks(blocks), pitch(rounded_up(blocks.width(), tile_cols)), values(strip * pitch) {}

  /// Reads blocks that are constant, and writes the others.
  void transfer(Index top, Index count) {
    for (int b = 0; b < kernels::most_blocks && blocks.first[b] < blocks.width(); ++b) {
      const int width = blocks.first[b + 1] - blocks.first[b];
      for (Index i = 0; i < count; ++i) {
        R* __restrict row = blocks.data[b] + (top + i) * blocks.stride[b];
        double* __restrict packed = &values[i * pitch + blocks.first[b]];
        for (int j = 0; j < width; ++j) {
          if constexpr (std::is_const_v<R>) {
            packed[j] = row[j];
          } else {
            row[j] = packed[j];
          }
        }
      }
    }
  }

  const SideBySide<R>& blocks;
  Index pitch;
  std::vector<double> values;
};

Index chunk_size(Index rows, Index most) {
  return std::max(least_chunk, rounded_up((rows + most - 1) / most, strip));
}

}  // namespace

void gram_on_host(const SideBySide<const double>& left, const SideBySide<const double>& right,
                  Index rows, double* result) {
  const Index height = rounded_up(left.width(), tile_rows);
  const Index pitch = rounded_up(right.width(), tile_cols);
  // A chunk's sums take less room than its rows.
  const Index size = std::max(chunk_size(rows, most_chunks), rounded_up(8 * pitch, strip));
  const Index chunks = (rows + size - 1) / size;
  std::vector<double> partials(chunks * height * pitch);
  parallel_for(
      chunks,
      [&](Index chunk) {
        Strip first(left);
        Strip second(right);
        const Index end = std::min(rows, (chunk + 1) * size);
        for (Index top = chunk * size; top < end; top += strip) {
          const Index count = std::min(strip, end - top);
          first.transfer(top, count);
          second.transfer(top, count);
          multiply_tiles({first.values.data(), 1, first.pitch}, {second.values.data(), pitch},
                         height, count, pitch, true, &partials[chunk * height * pitch]);
        }
      },
      Sharing::even);
  for (Index row = 0; row < chunks * height; ++row) {
    if (row % height >= left.width()) continue;
    double* sums = result + row % height * right.width();
    for (Index j = 0; j < right.width(); ++j) sums[j] += partials[row * pitch + j];
  }
}

void combine_on_host(const SideBySide<const double>& from, const double* weights, Index pitch,
                     const SideBySide<double>& to, Index rows) {
  const Index size = chunk_size(rows, most_chunks);
  parallel_for((rows + size - 1) / size,
               [&](Index chunk) {
                 Strip input(from);
                 Strip output(to);
                 const Index end = std::min(rows, (chunk + 1) * size);
                 for (Index top = chunk * size; top < end; top += strip) {
                   const Index count = std::min(strip, end - top);
                   input.transfer(top, count);
                   multiply_tiles({input.values.data(), input.pitch}, {weights, pitch},
                                  rounded_up(count, tile_rows), from.width(), output.pitch, false,
                                  output.values.data());
                   output.transfer(top, count);
                 }
               },
               Sharing::even);
}

}  // namespace sparsa::detail
