#include "precond/amg/coarsening/classical.hpp"

#include <algorithm>

#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "precond/amg/across_ranks.hpp"
#include "precond/amg/coarsening/kernels/interpolation.hpp"
#include "precond/amg/coarsening/kernels/splitting.hpp"
#include "precond/amg/coarsening/rounds.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

Buffer split_nodes(const Strength& strength) {
  const Pattern& nodes = *strength.nodes;
  const Device device = nodes.device;
  const StrengthRef s = strength.ref();
  Extent extent = nodes.row_extent();
  extent.lanes = std::max(extent.lanes / 2, 1);
  const HaloPtr& halo = strength.halo;
  const Buffer counters = Buffer::of<int>(device, nodes.cols).fill(0);
  const Buffer marks = Buffer::of<int>(device, nodes.cols).fill(0);
  int* influence = counters.as<int>();
  int* beaten = marks.as<int>();
  Buffer split = Buffer::of<Split>(device, nodes.cols);
  Buffer next = Buffer::of<Split>(device, nodes.cols);
  const auto add_up = [&](int* counts) {
    if (!halo) return;
    halo->add_to_owners(counts);
    halo->share(counts, sizeof(int));
  };
  sweep(device, extent, CountInfluence{s, influence});
  add_up(influence);
  map(device, nodes.cols, StartSplit{influence, split.as<Split>()});
  for (DecisionRounds rounds(device, halo); !rounds.over();) {
    const int round = rounds.number();
    // Marks are summed over ranks, so clear those of the previous round.
    if (halo) marks.fill(0);
    sweep(device, extent,
          CompareInfluence{s, influence, split.as<Split>(), names_of(halo), round, beaten});
    add_up(beaten);
    rounds.settle(extent, SettleSplit{s, split.as<Split>(), beaten, round, next.as<Split>()});
    std::swap(split, next);
    share(halo, split, sizeof(Split));
  }
  return split;
}

/// What interpolation reads: a rank's rows and those beside them.
struct Surroundings {
  Surroundings(const BlockMatrix& own, const Scaling& scaling, const Strength& strength)
      : a(own.as_matrix()), levels(strength.levels), scale(scaling.scale) {
    if (!own.halo) return;
    const Overlap overlap(*own.nodes, *own.halo, own.halo, true);
    a = {overlap.pattern(), own.dtype, overlap.values(own.values, shape_of(own))};
    levels = overlap.values(levels, {1});
    halo = std::make_shared<const Halo>(overlap.columns(), own.device());
    scale = with_ghosts(halo, scale, sizeof(double));
  }

  Matrix a;
  Buffer levels;
  Buffer scale;
  HaloPtr halo;
};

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
  const Surroundings around(a, scaling, strength);
  const CoarseNumbers all_numbers(around.halo, numbers, coarse);

  return with_wide(a.dtype, [&]<class T>(T) {
    const Buffer spaced_columns = Buffer::of<int>(device, rows * kept_weights);
    const Buffer spaced_weights = Buffer::of<T>(device, rows * kept_weights);
    const auto interpolate = [&]<int Lanes>() {
      teams(device, {.rows = rows, .cost = 8 * a.row_extent().cost},
            InterpolateRows<T, Lanes>{around.a.ref<T>(), around.levels.as<std::uint8_t>(),
                                      all_numbers.data(), around.scale.as<double>(),
                                      offsets.as<Index>(), spaced_columns.as<int>(),
                                      spaced_weights.as<T>()});
    };
    if (a.nodes->mean_row() <= 12) {
      interpolate.template operator()<8>();
    } else {
      interpolate.template operator()<kernels::subgroup_size>();
    }
    const RowCounts counts = scan_rows(offsets, rows);
    const Buffer columns = Buffer::of<int>(device, counts.entries);
    BlockMatrix p = BlockMatrix::allocate(
        make_pattern(rows, all_numbers.known(), counts, offsets, columns), 1, 1, a.dtype);
    map(device, rows * kept_weights,
        PackInterpolation<T>{offsets.as<Index>(), spaced_columns.as<int>(), spaced_weights.as<T>(),
                             columns.as<int>(), p.values.as<T>()});
    return all_numbers.finish(p);
  });
}

}  // namespace sparsa::detail
