#include "amg/classical.hpp"

#include <algorithm>

#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "kernels/amg_interpolation.hpp"
#include "kernels/amg_splitting.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

Buffer split_nodes(const Strength& strength) {
  const Pattern& nodes = *strength.nodes;
  const Device device = nodes.device;
  const StrengthRef s = strength.ref();
  Extent extent = nodes.row_extent();
  extent.lanes = std::max(extent.lanes / 2, 1);
  const Buffer counters = Buffer::of<int>(device, 2 * nodes.rows).fill(0);
  int* influence = counters.as<int>();
  int* beaten = influence + nodes.rows;
  Buffer split = Buffer::of<Split>(device, nodes.rows);
  Buffer next = Buffer::of<Split>(device, nodes.rows);
  sweep(device, extent, CountInfluence{s, influence});
  map(device, nodes.rows, StartSplit{influence, split.as<Split>()});
  double undecided = 1;
  for (int round = 1; undecided > 0; ++round) {
    sweep(device, extent, CompareInfluence{s, influence, split.as<Split>(), round, beaten});
    const SettleSplit settle{s, split.as<Split>(), beaten, round, next.as<Split>()};
    undecided = reduce(device, extent, settle).value[0];
    std::swap(split, next);
  }
  return split;
}

}  // namespace

BlockMatrix classical_prolongator(const BlockMatrix& a, const Scaling& scaling,
                                  const Strength& strength) {
  const Device device = a.device();
  const Index rows = a.rows();
  const Buffer offsets = Buffer::of<Index>(device, rows + 1);
  const Buffer numbers = Buffer::of<int>(device, rows);
  map(device, rows, MarkCoarse{split_nodes(strength).as<Split>(), offsets.as<Index>()});
  const Index coarse = scan(offsets, rows);
  map(device, rows,
      NumberCoarse{offsets.as<Index>(), strength.largest.as<double>(), numbers.as<int>()});

  return with_wide(a.dtype, [&]<class T>(T) {
    const Buffer spaced_columns = Buffer::of<int>(device, rows * kept_weights);
    const Buffer spaced_weights = Buffer::of<T>(device, rows * kept_weights);
    const auto interpolate = [&]<int Lanes>() {
      teams(device, {.rows = rows, .cost = 8 * a.row_extent().cost},
            InterpolateRows<T, Lanes>{a.as_matrix().ref<T>(), strength.levels.as<std::uint8_t>(),
                                      numbers.as<int>(), scaling.scale.as<double>(),
                                      offsets.as<Index>(), spaced_columns.as<int>(),
                                      spaced_weights.as<T>()});
    };
    if (a.nodes->mean_row() <= 12) {
      interpolate.template operator()<8>();
    } else {
      interpolate.template operator()<32>();
    }
    const Index nnz = scan(offsets, rows);
    const Buffer columns = Buffer::of<int>(device, nnz);
    BlockMatrix p =
        BlockMatrix::allocate(make_pattern(rows, coarse, nnz, offsets, columns), 1, 1, a.dtype);
    map(device, rows * kept_weights,
        PackInterpolation<T>{offsets.as<Index>(), spaced_columns.as<int>(), spaced_weights.as<T>(),
                             columns.as<int>(), p.values.as<T>()});
    return p;
  });
}

}  // namespace sparsa::detail
