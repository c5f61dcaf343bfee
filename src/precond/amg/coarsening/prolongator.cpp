#include "precond/amg/coarsening/prolongator.hpp"

#include "device/launch.hpp"
#include "precond/amg/across_ranks.hpp"
#include "precond/amg/coarsening/block_product.hpp"
#include "precond/amg/coarsening/kernels/prolongator.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

/// T, with a row for each of A's columns.
BlockMatrix in_blocks(const BlockMatrix& a, const Aggregates& aggregates, Index coarse,
                      const Block& values) {
  const Device device = a.device();
  const Index nodes = a.nodes->cols;
  const Buffer offsets = Buffer::of<Index>(device, nodes + 1);
  const Buffer columns = Buffer::of<int>(device, nodes);
  map(device, nodes,
      ListOwnAggregates{aggregates.of_node.as<int>(), offsets.as<Index>(), columns.as<int>()});
  return {make_pattern(nodes, coarse, RowCounts{nodes, 1}, offsets, columns), a.width,
          static_cast<int>(values.view.cols), a.dtype, values.buffer};
}

}  // namespace

BlockMatrix smooth_prolongator(const BlockMatrix& a, const Scaling& scaling,
                               const Strength& strength, const Aggregates& aggregates,
                               const Block& tentative, double weight) {
  const Device device = a.device();
  const Index nodes = a.nodes->rows;
  const auto modes = static_cast<int>(tentative.buffer ? tentative.view.cols : 1);
  const bool scalar = a.scalar() && modes == 1;
  const auto* levels = strength.levels.as<std::uint8_t>();
  const auto* of_node = aggregates.of_node.as<int>();
  const Index coarse = a.halo ? aggregates.numbering->known() : aggregates.count;
  const Block values = with_ghosts(a.halo, tentative, a.height);

  // Dropping a weak block would spoil the rotations, so only scalar problems are filtered.
  const Reach reach{a.nodes->ref(), scalar ? levels : nullptr, of_node, weight != 0};
  const Buffer offsets = Buffer::of<Index>(device, nodes + 1);
  map(device, nodes, ListReach{reach, offsets.as<Index>(), nullptr, nullptr});
  const RowCounts counts = scan_rows(offsets, nodes);
  const Buffer columns = Buffer::of<int>(device, counts.entries);
  const Buffer plain = Buffer::of<std::uint8_t>(device, nodes);
  map(device, nodes,
      ListReach{reach, offsets.as<Index>(), columns.as<int>(), plain.as<std::uint8_t>()});

  BlockMatrix p = BlockMatrix::allocate(make_pattern(nodes, coarse, counts, offsets, columns),
                                        a.height, modes, a.dtype);
  const auto* scale = scaling.scale.as<double>();
  with_wide(a.dtype, [&]<class T>(T) {
    if (scalar) {
      sweep(device, a.nodes->summary_extent(),
            SmoothScalarRows<T>{a.as_matrix().ref<T>(), levels, of_node, plain.as<std::uint8_t>(),
                                scale, weight, values.as<T>(), p.ref<T>()});
    } else {
      if (weight != 0) multiply_blocks(a, in_blocks(a, aggregates, coarse, values), p);
      sweep(device, {.rows = a.rows(), .lanes = 8, .cost = p.row_extent().cost},
            SmoothBlockRows<T>{of_node, plain.as<std::uint8_t>(), scale, weight, values.as<T>(),
                               p.ref<T>()});
    }
  });
  return a.halo ? settled(p, *aggregates.numbering) : p;
}

BlockMatrix smooth_again(const BlockMatrix& a, const Scaling& scaling, const Strength& strength,
                         const Aggregates& aggregates, const BlockMatrix& p, double weight) {
  const Device device = a.device();
  const Buffer offsets = Buffer::of<Index>(device, a.rows() + 1);
  FilteredSmoother filter{a.as_matrix().ref<double>(),
                          strength.levels.as<std::uint8_t>(),
                          aggregates.of_node.as<int>(),
                          scaling.scale.as<double>(),
                          weight,
                          offsets.as<Index>(),
                          nullptr,
                          nullptr};
  sweep(device, {a.rows()}, filter);
  const RowCounts counts = scan_rows(offsets, a.rows());
  const Buffer columns = Buffer::of<int>(device, counts.entries);
  BlockMatrix smoother = BlockMatrix::allocate(
      make_pattern(a.rows(), a.cols(), counts, offsets, columns), 1, 1, a.dtype);
  smoother.halo = a.halo;
  filter.columns = columns.as<int>();
  filter.values = smoother.values.as<double>();
  sweep(device, a.row_extent(), filter);
  return BlockProduct(smoother, p).result();
}

}  // namespace sparsa::detail
