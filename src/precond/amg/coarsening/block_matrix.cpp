#include "precond/amg/coarsening/block_matrix.hpp"

#include <algorithm>

#include "dense/views.hpp"
#include "device/dispatch.hpp"
#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "precond/amg/across_ranks.hpp"
#include "precond/amg/coarsening/kernels/blocks_algebra.hpp"
#include "precond/amg/coarsening/kernels/blocks_build.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

PatternPtr node_pattern(const Pattern& a, int size) {
  const Index nodes = a.rows / size;
  const Buffer offsets = Buffer::of<Index>(a.device, nodes + 1);
  const Extent rows{.rows = a.rows, .lanes = 8, .cost = a.row_extent().cost};
  if (reduce(a.device, rows, FindBrokenBlocks{a.ref(), size}).flagged(0) < 0) {
    const Index nnz = a.nnz / size / size;
    const Buffer columns = Buffer::of<int>(a.device, nnz);
    sweep(a.device, {nodes, 1, rows.lanes, rows.cost},
          ListWholeBlocks{a.ref(), size, offsets.fill(0).as<Index>(), columns.as<int>()});
    return make_pattern(nodes, a.cols / size, nnz, offsets, columns);
  }
  map(a.device, nodes, MergeNodeRows{a.ref(), size, offsets.as<Index>(), nullptr});
  const Index nnz = scan(offsets, nodes);
  const Buffer columns = Buffer::of<int>(a.device, nnz);
  map(a.device, nodes, MergeNodeRows{a.ref(), size, offsets.as<Index>(), columns.as<int>()});
  return make_pattern(nodes, a.cols / size, nnz, offsets, columns);
}

}  // namespace

BlockMatrix BlockMatrix::allocate(PatternPtr nodes, int height, int width, Dtype dtype) {
  Buffer values(nodes->device, nodes->nnz * height * width, size_of(dtype));
  return {std::move(nodes), height, width, dtype, std::move(values)};
}

Index BlockMatrix::bytes() const { return nodes ? nodes->bytes() + values.bytes() : 0; }

Extent BlockMatrix::row_extent() const {
  Extent extent = nodes->row_extent();
  extent.rows *= height;
  extent.cost *= width;
  return extent;
}

Extent BlockMatrix::summary_extent() const {
  return scalar() && nodes->rows >= 100'000 ? nodes->summary_extent() : row_extent();
}

int detect_block_size(const Pattern& pattern) {
  constexpr Index samples = 2048;
  constexpr double most_fill = 1.15;
  // A step that shares no factor with any block size, so the sample meets every unknown of a node.
  const Index step = pattern.rows / samples / 210 * 210 + (pattern.rows > 11 * samples ? 11 : 1);
  const auto stored = reduce(pattern.device, {.rows = pattern.rows / step, .lanes = 8, .cost = 64},
                             MeasureBlockFill{pattern.ref(), step});
  // A wide band, or a dense matrix, fills blocks of every size, and has no nodes.
  const auto fills = [&](int size) {
    return stored.value[size - 1] <= most_fill * stored.value[0];
  };
  if (fills(MeasureBlockFill::largest)) return 1;
  // Runs that start anywhere, as in a narrow band, pad size - 1 places each.
  const auto aligned = [&](int size) {
    const double padding_by_chance = (size - 1) * stored.value[MeasureBlockFill::largest];
    return pattern.rows % size == 0 &&
           stored.value[size - 1] - stored.value[0] < 0.9 * padding_by_chance;
  };
  int best = 1;
  for (int size = 2; size < MeasureBlockFill::largest; ++size) {
    const bool as_tight = best == 1 || stored.value[size - 1] <= 1.02 * stored.value[best - 1];
    if (fills(size) && as_tight && aligned(size)) best = size;
  }
  if (best > 1) return best;

  // Blocks may have unstored zeros, but the rows of a node still reach the same nodes. Blocks pay
  // only if half of their off-diagonal entries are stored.
  const Index apart = std::max<Index>(pattern.rows / 512, 1);
  for (int size = MeasureBlockFill::largest - 1; size > 1; --size) {
    if (!aligned(size) || 2 * stored.value[size - 1] > (size + 1) * stored.value[0]) continue;
    const auto nodes =
        reduce(pattern.device, {.rows = pattern.rows / apart, .lanes = 8, .cost = 64},
               CompareNodeRows{pattern.ref(), apart, size});
    if (nodes.value[CompareNodeRows::missed] < 0.05 * nodes.value[CompareNodeRows::reached]) {
      return size;
    }
  }
  return 1;
}

Blocking::Blocking(const PatternPtr& pattern, int size, HaloPtr halo)
    : entries_(pattern), halo_(std::move(halo)), nodes_(pattern), size_(size) {
  if (size == 1) return;
  if (halo_) {
    const DividedPattern completed = complete_nodes(pattern, *halo_, size);
    entries_ = completed.pattern;
    halo_ = completed.halo;
  }
  nodes_ = node_pattern(*entries_, size);
}

BlockMatrix Blocking::operator()(const Matrix& a) {
  const bool whole = nodes_->nnz * size_ * size_ == a.nnz();
  if (whole && !is_single(a.dtype)) return {nodes_, size_, size_, a.dtype, a.values, halo_};
  if (!copy_) {
    copy_ = BlockMatrix::allocate(nodes_, size_, size_, widened(a.dtype));
    copy_.halo = halo_;
    if (!whole) copy_.values.fill(0);
  }
  if (whole) {
    copy_unchecked(a.value_view(), {copy_.values.as(), copy_.dtype, a.device(), a.nnz()});
  } else {
    with_scalar(a.dtype, [&]<class T>(T) {
      sweep(a.device(), a.pattern->row_extent(),
            ScatterIntoBlocks<T>{{entries_->ref(), a.values.as<T>()}, copy_.ref<Wide<T>>()});
    });
  }
  return copy_;
}

Index Blocking::bytes() const { return copy_.values.bytes() + (size_ > 1 ? nodes_->bytes() : 0); }

BlockMatrix adjoint(const BlockMatrix& a) {
  if (a.halo) {
    // With all the rows that reach a rank's own columns, the first rows of the adjoint are whole.
    const HaloPtr rows = rows_reaching_owners(*a.nodes, *a.halo);
    BlockMatrix result = adjoint(with_rows(a, Overlap(*a.nodes, *a.halo, rows)));
    const Pattern& all = *result.nodes;
    const Index own = a.halo->own();
    result.nodes = make_pattern(own, all.cols, fetch(all.offsets.as<Index>() + own, all.device),
                                all.offsets, all.columns);
    result.halo = rows;
    return result;
  }
  const TransposedPattern flipped = transpose_pattern(*a.nodes);
  BlockMatrix result = BlockMatrix::allocate(flipped.pattern, a.width, a.height, a.dtype);
  with_wide(a.dtype, [&]<class T>(T) {
    sweep(a.device(), result.row_extent(),
          AdjointBlocks<T>{a.ref<const T>(), flipped.order.as<Index>(), result.ref<T>()});
  });
  return result;
}

}  // namespace sparsa::detail
