#include "precond/amg/balance/weights.hpp"

#include <algorithm>

#include "device/launch.hpp"
#include "precond/amg/coarsening/coarsening.hpp"
#include "precond/amg/coarsening/prolongator.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

constexpr int most_weight_cycles = 8;
/// Stop once a cycle's correction factors are all within this ratio of each other. A source that
/// follows the weights keeps them drifting, to no gain, and so has the wider one.
constexpr double settled_spread = 4;
constexpr double drifting_spread = 20;
constexpr int weight_relaxations = 4;
constexpr double weight_threshold = 0.3;

Buffer doubles_for(const BlockMatrix& a) { return Buffer::of<double>(a.device(), a.rows()); }

CsrRef<double> entries_of(const BlockMatrix& a) { return a.as_matrix().ref<double>(); }

/// The right weights solve the equations of the rows, and the left ones those of the columns.
struct Side {
  BlockMatrix lines;
  Buffer sums;
  /// Empty on a side that is not sought.
  std::optional<Buffer> source;
  /// What a cycle finds.
  Buffer factors;
};

class WeightLevel {
 public:
  WeightLevel(const BothWays& a, Sides sides)
      : sides_(sides),
        right_{a.rows, line_sums(a.rows), {}, unit_weights(a.rows)},
        left_{a.columns,
              sides == Sides::equal ? right_.sums : line_sums(a.columns),
              {},
              unit_weights(a.rows)},
        diagonal_(doubles_for(a.rows)) {}

  /// Makes the sources, but for one that is given.
  void open_finest(const std::optional<Buffer>& left_source) {
    if (sides_ != Sides::left) right_.source = doubles_for(right_.lines);
    if (sides_ != Sides::equal) left_.source = doubles_for(right_.lines);
    close(sides_ == Sides::left ? 1 : 0, 1e-13, right_.source.value_or(Buffer()),
          left_.source.value_or(Buffer()));
    if (left_source) left_.source = left_source;
  }

  void cycle(bool with_coarse_levels = true) {
    relax();
    if (!with_coarse_levels || !correct()) relax();
    relax();
  }

  const Side& left() const { return left_; }
  const Side& right() const { return right_; }

 private:
  Device device() const { return right_.lines.device(); }
  const Buffer& left_factors() const { return (sides_ == Sides::equal ? right_ : left_).factors; }

  void close(double share, double margin, const Buffer& right_source, const Buffer& left_source) {
    // While the right weights stay, the rows' pulls are known to be no more than the diagonal.
    const Buffer& columns = sides_ == Sides::left ? right_.sums : left_.sums;
    map(device(), right_.lines.rows(),
        CloseDiagonal{right_.sums.as<LineSums>(), columns.as<LineSums>(), share, margin,
                      diagonal_.as<double>(), right_source.as<double>(), left_source.as<double>()});
  }

  void relax() {
    for (Side* side : {&right_, &left_}) {
      if (!side->source) continue;
      Buffer next = doubles_for(side->lines);
      for (int step = 0; step < weight_relaxations; ++step) {
        const Buffer from = with_ghosts(side->lines.halo, side->factors, sizeof(double));
        sweep(device(), side->lines.row_extent(),
              RelaxWeights{entries_of(side->lines), diagonal_.as<double>(),
                           side->source->as<double>(), from.as<double>(), next.as<double>()});
        std::swap(side->factors, next);
      }
    }
  }

  BlockMatrix weighted_pulls() const {
    const BlockMatrix& a = right_.lines;
    BlockMatrix pulls = a.with_new_values(a.dtype);
    const Buffer right = with_ghosts(a.halo, right_.factors, sizeof(double));
    sweep(device(), a.row_extent(),
          WeighPulls{entries_of(a), diagonal_.as<double>(), left_factors().as<double>(),
                     right.as<double>(), pulls.values.as<double>()});
    return pulls;
  }

  /// The groups, and the sums over them.
  struct Lumped : Grouping {
    BlockMatrix r;
    BlockMatrix coarse;
  };

  std::optional<Lumped> lump() const {
    const BlockMatrix pulls = weighted_pulls();
    const std::optional<Grouping> groups = group_by_pulls(pulls);
    if (!groups) return std::nullopt;
    const Galerkin galerkin(pulls, groups->p);
    return Lumped{*groups, galerkin.restrictor(), galerkin.coarse()};
  }

  std::optional<Buffer> coarse_source(const Lumped& lumped, const Side& side,
                                      const Buffer& other_factors) const {
    if (!side.source) return std::nullopt;
    const HaloPtr& halo = side.lines.halo;
    const Buffer aggregate_of = with_ghosts(halo, lumped.aggregate_of, sizeof(int));
    const Buffer factors = with_ghosts(halo, side.factors, sizeof(double));
    const Buffer own = doubles_for(side.lines);
    sweep(device(), side.lines.row_extent(),
          GatherSources{entries_of(side.lines), aggregate_of.as<int>(), side.source->as<double>(),
                        factors.as<double>(), other_factors.as<double>(), own.as<double>()});
    const Buffer all = with_ghosts(lumped.r.halo, own, sizeof(double));
    Buffer sums = doubles_for(lumped.r);
    sweep(device(), lumped.r.row_extent(),
          SumOverAggregates{lumped.r.nodes->ref(), all.as<double>(), sums.as<double>()});
    return sums;
  }

  /// Finds one factor for each aggregate. False on the last level.
  bool correct() {
    const std::optional<Lumped> lumped = lump();
    if (!lumped) return false;
    const BlockMatrix a = on_host_if_small(lumped->coarse);
    WeightLevel next({a, sides_ == Sides::equal ? a : adjoint(a)}, sides_);
    next.right_.source = coarse_source(*lumped, right_, left_factors());
    next.left_.source = coarse_source(*lumped, left_, right_.factors);
    for (Side* side : {&next.right_, &next.left_}) {
      if (side->source) side->source = side->source->on(a.device());
    }
    // A symmetric matrix's coarse diagonals are sound unless it is indefinite.
    next.close(sides_ == Sides::equal ? 0.3 : 1, 0, {}, {});
    next.cycle();
    if (right_.source) spread_factors(lumped->p, next.right_.factors, right_.factors);
    if (left_.source) spread_factors(lumped->p, next.left_.factors, left_.factors);
    return true;
  }

  Sides sides_;
  Side right_;
  Side left_;
  Buffer diagonal_;
};

/// Returns the ratio of the largest factor to the least.
double take_factors(const Side& side, const Buffer& weights) {
  if (!side.source) return 1;
  const BlockMatrix& a = side.lines;
  const auto found =
      over_ranks(a.halo, reduce(a.device(), {a.rows()},
                                ApplyFactors{side.sums.as<LineSums>(), side.factors.as<double>(),
                                             weights.as<double>()}));
  return found.value[ApplyFactors::growth] * found.value[ApplyFactors::shrinkage];
}

}  // namespace

Buffer unit_weights(const BlockMatrix& a) {
  Buffer ones = doubles_for(a);
  if (a.rows() > 0) fill({ones.as(), Dtype::float64, a.device(), a.rows()}, 1);
  return ones;
}

BlockMatrix weighted(const BlockMatrix& a, const Weights& weights) {
  BlockMatrix result = a.with_new_values(a.dtype);
  const Buffer right = with_ghosts(a.halo, weights.right, sizeof(double));
  with_wide(a.dtype, [&]<class T>(T) {
    sweep(a.device(), a.row_extent(),
          WeighEntries<T>{a.as_matrix().ref<T>(), weights.left.as<double>(), right.as<double>(),
                          result.values.as<T>()});
  });
  return result;
}

Buffer line_sums(const BlockMatrix& a) {
  Buffer sums = Buffer::of<LineSums>(a.device(), a.rows());
  sweep(a.device(), a.row_extent(), SumLines{entries_of(a), sums.as<LineSums>()});
  return sums;
}

std::optional<Grouping> group_by_pulls(const BlockMatrix& a) {
  Scaling scaling;
  scaling.measure_finest(a);
  const Strength strength(a, scaling, false, {}, weight_threshold);
  if (strength.strong_connections == 0) return std::nullopt;
  const Aggregates aggregates = aggregate(strength);
  if (10 * sum_over(a.halo, aggregates.count) > 9 * sum_over(a.halo, a.rows())) return std::nullopt;
  return Grouping{aggregates.of_node, smooth_prolongator(a, scaling, strength, aggregates, {}, 0)};
}

BlockMatrix on_host_if_small(const BlockMatrix& a) {
  // A level takes a GPU a hundred launches and a dozen waits, in which a core does this many
  // entries.
  constexpr Index most_entries = 6000;
  if (a.halo || a.nnz() > most_entries) return a;
  return {pattern_on(a.nodes, Device()), a.height, a.width, a.dtype, a.values.on(Device())};
}

void spread_factors(const BlockMatrix& p, const Buffer& factors, const Buffer& weights) {
  const Buffer all = with_ghosts(p.halo, factors.on(p.device()), sizeof(double));
  map(p.device(), p.rows(), SpreadFactors{p.nodes->ref(), all.as<double>(), weights.as<double>()});
}

BothWays BothWays::weighted(const Weights& weights) const {
  return {detail::weighted(rows, weights),
          detail::weighted(columns, {weights.right, weights.left})};
}

void relax_left_weights(const BothWays& a, const Weights& weights) {
  WeightLevel finest(a.weighted(weights), Sides::left);
  finest.open_finest({});
  finest.cycle(false);
  take_factors(finest.left(), weights.left);
}

void settle_weights(const BothWays& a, Sides sides, const Weights& weights) {
  std::optional<Buffer> left_source;
  for (int cycle = 0; cycle < most_weight_cycles; ++cycle) {
    const BlockMatrix symmetric = sides == Sides::equal ? weighted(a.rows, weights) : BlockMatrix();
    WeightLevel finest(symmetric ? BothWays{symmetric, symmetric} : a.weighted(weights), sides);
    finest.open_finest(left_source);
    // Keep the source fixed: updating it is inverse iteration, whose limit is exponential under
    // convection. It is updated only if the other side's weights, which set its units, change.
    if (sides == Sides::left) left_source = finest.left().source;
    finest.cycle();
    const double right = take_factors(finest.right(), weights.right);
    const double left = take_factors(finest.left(), weights.left);
    if (!(std::max(left, right) > (sides == Sides::left ? settled_spread : drifting_spread))) break;
  }
}

}  // namespace sparsa::detail
