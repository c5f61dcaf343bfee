#include "precond/amg/coarsening/prolongator.hpp"

#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "precond/amg/across_ranks.hpp"
#include "precond/amg/coarsening/kernels/prolongator.hpp"

namespace sparsa::detail {

using namespace kernels;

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
  const Index nnz = scan(offsets, nodes);
  const Buffer columns = Buffer::of<int>(device, nnz);
  const Buffer plain = Buffer::of<std::uint8_t>(device, nodes);
  map(device, nodes,
      ListReach{reach, offsets.as<Index>(), columns.as<int>(), plain.as<std::uint8_t>()});

  BlockMatrix p = BlockMatrix::allocate(make_pattern(nodes, coarse, nnz, offsets, columns),
                                        a.height, modes, a.dtype);
  const auto* scale = scaling.scale.as<double>();
  with_wide(a.dtype, [&]<class T>(T) {
    if (scalar) {
      map(device, nodes,
          SmoothScalarRows<T>{a.as_matrix().ref<T>(), levels, of_node, plain.as<std::uint8_t>(),
                              scale, weight, values.as<T>(), p.ref<T>()});
    } else {
      sweep(device, {.rows = a.rows(), .lanes = 8, .cost = a.row_extent().cost * modes},
            SmoothBlockRows<T>{a.ref<const T>(), of_node, plain.as<std::uint8_t>(), scale, weight,
                               values.as<T>(), p.ref<T>()});
    }
  });
  return a.halo ? settled(p, *aggregates.numbering) : p;
}

}  // namespace sparsa::detail
