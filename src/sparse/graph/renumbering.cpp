#include "sparse/graph/renumbering.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "device/dispatch.hpp"
#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "sparse/graph/kernels/renumbering.hpp"
#include "sparse/spmv/kernels/popularity.hpp"

namespace sparsa::detail {
namespace {

/// The Index of each old node, in the new order.
Buffer order_by_clusters(const Pattern& a) {
  using kernels::ClusterKeys;
  using kernels::GrowClusters;
  // Slower growth takes more rounds, and makes larger clusters.
  constexpr double growth = 1.25;
  constexpr double nodes_for_each_first_seed = 16384;
  const Buffer rounds = Buffer::of<std::uint8_t>(a.device, a.rows).fill(kernels::not_reached);
  const Buffer clusters = Buffer::of<int>(a.device, a.rows).fill(0x7f);

  // The numbering is as good as random, so the first nodes serve as seeds.
  double wanted = std::max(static_cast<double>(a.rows) / nodes_for_each_first_seed, 1.0);
  for (Index sown = 0, round = 1; sown < a.rows; ++round, wanted *= growth) {
    const Index end = std::min(a.rows, static_cast<Index>(wanted));
    map(a.device, (a.rows + GrowClusters::run - 1) / GrowClusters::run,
        GrowClusters{a.ref(), a.rows, sown, end, static_cast<int>(round), rounds.as<std::uint8_t>(),
                     clusters.as<int>()});
    sown = end;
  }
  const int bits =
      std::min<int>(ClusterKeys::round_bits, 31 - std::bit_width(static_cast<unsigned>(a.rows)));
  map(a.device, a.rows, ClusterKeys{rounds.as<std::uint8_t>(), bits, clusters.as<int>()});
  return sort_pairs(clusters, {}, a.rows, a.rows << bits).values;
}

void pick_rows(const Buffer& rows, ConstView from, View to) {
  with_scalar(to.dtype, [&]<class T>(T) {
    sweep(to.device, extent_of(to),
          kernels::GatherRows<T>{rows.as<int>(), elements<T>(from), elements<T>(to)});
  });
}

/// The share of the entries whose element of x is likely to be in a cache. It is about a tenth for
/// a random numbering. The pattern has at least 4,096 rows.
double locality_of(const Pattern& a) {
  using kernels::MeasureLocality;
  constexpr Index samples = 1024;
  const double by_chance = 2 * MeasureLocality::rows_before * std::max(a.mean_row(), 1.0);
  const auto reach =
      static_cast<int>(std::min(0.1 * static_cast<double>(a.cols) / by_chance, 1024.0));
  // An odd step, which does not keep time with a grid.
  const Index step = ((a.rows - MeasureLocality::rows_before) / samples - 1) | 1;
  const auto found = reduce(a.device, {.rows = samples, .lanes = 16, .cost = 256},
                            MeasureLocality{a.ref(), step, reach});
  const double entries = found.value[MeasureLocality::entries];
  return entries > 0 ? found.value[MeasureLocality::near] / entries : 1;
}

}  // namespace

std::optional<Renumbering> Renumbering::if_worthwhile(const Pattern& a) {
  // Under this, a vector stays in the caches in any order.
  constexpr Index fewest_rows = 200'000;
  constexpr double scattered = 0.35;
  constexpr double gathered = 0.55;
  if (a.rows < fewest_rows || a.rows >= most_rows ||
      a.longest_row > kernels::longest_renumbered_row || locality_of(a) > scattered) {
    return std::nullopt;
  }
  // No numbering helps a graph without geometry.
  Renumbering made(a);
  if (locality_of(*made.pattern()) < gathered) return std::nullopt;
  return made;
}

Renumbering::Renumbering(const Pattern& a)
    : old_numbers_(Buffer::of<int>(a.device, a.rows)),
      new_numbers_(Buffer::of<int>(a.device, a.rows)),
      old_begins_(Buffer::of<Index>(a.device, a.rows)),
      slots_(Buffer::of<std::uint8_t>(a.device, a.nnz)) {
  const Buffer offsets = Buffer::of<Index>(a.device, a.rows + 1);
  map(a.device, a.rows,
      kernels::StartRenumberedRows{a.ref(), order_by_clusters(a).as<Index>(),
                                   old_numbers_.as<int>(), new_numbers_.as<int>(),
                                   old_begins_.as<Index>(), offsets.as<Index>()});
  queue_scan(offsets, a.rows);
  const Buffer columns = Buffer::of<int>(a.device, a.nnz);
  const auto renumber = [&]<int Longest>() {
    teams(a.device, {.rows = a.rows, .cost = a.row_extent().cost},
          kernels::RenumberRows<Longest>{a.columns.as<int>(), old_begins_.as<Index>(),
                                         new_numbers_.as<int>(), offsets.as<Index>(),
                                         columns.as<int>(), slots_.as<std::uint8_t>()});
  };
  if (a.longest_row <= kernels::short_renumbered_row) {
    renumber.template operator()<kernels::short_renumbered_row>();
  } else {
    renumber.template operator()<kernels::longest_renumbered_row>();
  }
  pattern_ = make_pattern(a.rows, a.cols, RowCounts{a.nnz, a.longest_row}, offsets, columns);
}

Index Renumbering::bytes() const {
  return pattern_->bytes() + old_numbers_.bytes() + new_numbers_.bytes() + old_begins_.bytes() +
         slots_.bytes();
}

void Renumbering::copy_values(const Matrix& from, const Matrix& to) const {
  with_scalar(from.dtype, [&]<class T>(T) {
    sweep(from.device(), pattern_->row_extent(),
          kernels::RenumberValues<T>{from.values.as<T>(), old_begins_.as<Index>(),
                                     pattern_->offsets.as<Index>(), slots_.as<std::uint8_t>(),
                                     to.values.as<T>()});
  });
}

void Renumbering::to_new(ConstView from, View to) const { pick_rows(old_numbers_, from, to); }
void Renumbering::to_old(ConstView from, View to) const { pick_rows(new_numbers_, from, to); }

}  // namespace sparsa::detail
