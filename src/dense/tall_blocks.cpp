#include "dense/tall_blocks.hpp"

#include "device/launch.hpp"

namespace sparsa::detail {
namespace {

using kernels::SideBySide;

/// Enough to fill a large GPU evenly, and few enough that their sums are small beside the blocks.
constexpr Index gram_teams = 528;

Index parts_for(Index count, Index size) { return (count + size - 1) / size; }

template <class R, class AnyView>
SideBySide<R> as_reals(const std::vector<AnyView>& blocks) {
  SideBySide<R> reals{};
  int count = 0;
  for (const AnyView& block : blocks) {
    if (block.cols == 0) continue;
    const int parts = is_complex(block.dtype) ? 2 : 1;
    reals.data[count] = static_cast<R*>(block.data);
    reals.stride[count] = parts * static_cast<int>(block.row_stride);
    reals.first[count + 1] = reals.first[count] + parts * static_cast<int>(block.cols);
    ++count;
  }
  std::fill(reals.first + count, std::end(reals.first), reals.first[count]);
  return reals;
}

std::vector<double> real_gram(const Blocks& left_blocks, const Blocks& right_blocks) {
  const auto left = as_reals<const double>(left_blocks);
  const auto right = as_reals<const double>(right_blocks);
  const Device device = left_blocks.front().device;
  const Index rows = left_blocks.front().rows;
  const Index entries = Index{left.width()} * right.width();
  if (device.is_cpu() || rows == 0) {
    std::vector<double> result(entries);
    gram_on_host(left, right, rows, result.data());
    return result;
  }

  using Kernel = kernels::GramOfChunks;
  const auto across = static_cast<int>(parts_for(right.width(), Kernel::patch_cols));
  const auto patches = across * static_cast<int>(parts_for(left.width(), Kernel::patch_rows));
  const Index steps = parts_for(rows, Kernel::step);
  const Index chunk_rows =
      Kernel::step * parts_for(steps, std::max<Index>(gram_teams / patches, 1));
  const Index chunks = parts_for(rows, chunk_rows);
  const Buffer room = Buffer::of<double>(device, (chunks + 1) * entries);
  auto* sums = room.as<double>();
  gpu::launch(device, Kernel{left, right, rows, chunk_rows, across, patches, sums + entries},
              {chunks * patches, 1, 1, nullptr, 0, 0});
  sweep(device, {.rows = entries, .lanes = kernels::subgroup_size},
        kernels::AddChunks{sums + entries, chunks, entries, sums});
  return fetch(sums, device, entries);
}

}  // namespace

void gram(const Blocks& left, const Blocks& right, View result) {
  if (result.size() == 0) return;
  const std::vector<double> sums = real_gram(left, right);
  for (Index i = 0; i < result.rows; ++i) {
    for (Index j = 0; j < result.cols; ++j) {
      const Index at = i * result.row_stride + j * result.col_stride;
      if (!is_complex(result.dtype)) {
        static_cast<double*>(result.data)[at] = sums[i * result.cols + j];
        continue;
      }
      const Index pitch = 2 * result.cols;
      const double* corner = &sums[2 * (i * pitch + j)];
      static_cast<Scalar*>(result.data)[at] = {corner[0] + corner[pitch + 1],
                                               corner[1] - corner[pitch]};
    }
  }
}

void combine(const Blocks& from_blocks, ConstView weights, const std::vector<View>& to_blocks) {
  if (weights.cols == 0 || to_blocks.front().rows == 0) return;
  using Kernel = kernels::CombineTallColumns;
  const auto from = as_reals<const double>(from_blocks);
  const auto to = as_reals<double>(to_blocks);
  const auto across = static_cast<int>(parts_for(to.width(), Kernel::patch));
  const Index pitch = Index{across} * Kernel::patch;
  std::vector<double> padded(parts_for(from.width() + 1, Kernel::step) * Kernel::step * pitch);
  for (Index i = 0; i < weights.rows; ++i) {
    for (Index j = 0; j < weights.cols; ++j) {
      const Index at = i * weights.row_stride + j * weights.col_stride;
      if (!is_complex(weights.dtype)) {
        padded[i * pitch + j] = static_cast<const double*>(weights.data)[at];
        continue;
      }
      const Scalar weight = static_cast<const Scalar*>(weights.data)[at];
      double* corner = &padded[2 * (i * pitch + j)];
      corner[0] = corner[pitch + 1] = weight.real();
      corner[1] = weight.imag();
      corner[pitch] = -weight.imag();
    }
  }

  const Device device = to_blocks.front().device;
  const Index rows = to_blocks.front().rows;
  if (device.is_cpu()) return combine_on_host(from, padded.data(), pitch, to, rows);
  const Buffer copy = Buffer::of<double>(device, std::ssize(padded));
  copy_bytes(copy.as(), device, padded.data(), Device(), copy.bytes());
  gpu::launch(device, Kernel{from, to, rows, across, copy.as<double>()},
              {parts_for(rows, Kernel::patch) * across, 1, 1, nullptr, 0, 0});
}

}  // namespace sparsa::detail
