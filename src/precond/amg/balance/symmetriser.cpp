#include "precond/amg/balance/symmetriser.hpp"

#include "device/launch.hpp"
#include "precond/amg/balance/kernels/symmetriser.hpp"
#include "precond/amg/coarsening/coarsening.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

constexpr double widest_symmetriser = 1e20;

/// Each row's pulls as shares of their sum, beside a diagonal of 1.
BlockMatrix stochastic(const BlockMatrix& a) {
  BlockMatrix result = a.with_new_values(a.dtype);
  sweep(a.device(), a.row_extent(),
        SharePulls{a.as_matrix().ref<double>(), line_sums(a).as<LineSums>(),
                   result.values.as<double>()});
  return result;
}

/// Weights that make each aggregate's part of the matrix symmetric.
Buffer weights_within(const BothWays& a, const BlockMatrix& p) {
  const Device device = p.device();
  const BlockMatrix r = adjoint(p);
  const Buffer seeds = Buffer::of<Index>(device, r.rows());
  map(device, r.rows(), NameFirstMembers{r.nodes->ref(), names_of(r.halo), seeds.as<Index>()});
  const Buffer labels = Buffer::of<Index>(device, p.rows());
  Buffer weights = Buffer::of<double>(device, p.rows());
  Buffer next = Buffer::of<double>(device, p.rows());
  map(device, p.rows(),
      PlantSeeds{p.nodes->ref(), with_ghosts(p.halo, seeds, sizeof(Index)).as<Index>(),
                 names_of(a.rows.halo), labels.as<Index>(), weights.as<double>()});

  const Buffer row_labels = with_ghosts(a.rows.halo, labels, sizeof(Index));
  const Buffer column_labels = with_ghosts(a.columns.halo, labels, sizeof(Index));
  for (double reached = 1; reached > 0; std::swap(weights, next)) {
    const Buffer by_rows = with_ghosts(a.rows.halo, weights, sizeof(double));
    const Buffer by_columns = with_ghosts(a.columns.halo, weights, sizeof(double));
    const PassOnWeights pass{
        {a.rows.as_matrix().ref<double>(), row_labels.as<Index>(), by_rows.as<double>()},
        {a.columns.as_matrix().ref<double>(), column_labels.as<Index>(), by_columns.as<double>()},
        next.as<double>()};
    reached = sum_over(a.rows.halo, reduce(device, a.rows.row_extent(), pass).value[0]);
  }
  return weights;
}

/// Once each aggregate is symmetric, the coarse matrix gives the factors between aggregates.
Buffer forest_weights(const BothWays& a) {
  Buffer ones = unit_weights(a.rows);
  // Normalise the rows first, or aggregation would skip those with a dominant diagonal.
  const std::optional<Grouping> groups = group_by_pulls(stochastic(a.rows));
  if (!groups) return ones;
  Buffer weights = weights_within(a, groups->p);
  const BlockMatrix coarse =
      on_host_if_small(Galerkin(weighted(a.rows, {weights, ones}), groups->p).coarse());
  spread_factors(groups->p, forest_weights({coarse, adjoint(coarse)}), weights);
  return weights;
}

}  // namespace

bool symmetrise(const BothWays& a, const Weights& weights) {
  const BothWays start = a.weighted(weights);
  const Buffer factors = forest_weights(start);
  const Buffer sums = line_sums(start.rows);
  const WeighRowPulls weigh{sums.as<LineSums>(), factors.as<double>(), weights.left.as<double>()};
  const auto found = over_ranks(a.rows.halo, reduce(a.rows.device(), {a.rows.rows()}, weigh));
  return found.value[0] * found.value[1] <= widest_symmetriser;
}

}  // namespace sparsa::detail
