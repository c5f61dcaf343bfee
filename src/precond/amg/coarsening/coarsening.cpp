#include "precond/amg/coarsening/coarsening.hpp"

#include <algorithm>
#include <limits>

#include "precond/amg/across_ranks.hpp"
#include "precond/amg/coarsening/classical.hpp"
#include "precond/amg/coarsening/modes.hpp"
#include "precond/amg/coarsening/prolongator.hpp"

namespace sparsa::detail {
namespace {

constexpr int never = std::numeric_limits<int>::max();

/// The strength threshold. It exceeds 1/4, the corner coupling of a stretched bilinear element.
constexpr double scalar_threshold = 0.3;
constexpr double block_threshold = 0.1;
/// The prolongator is smoothed with this over the spectral radius. It measures better than 4/3.
constexpr double damping = 1.5;
/// If a larger share of rows do not sum to zero, the constant vector is not smooth.
constexpr double most_unbalanced = 0.2;
/// Rotated anisotropy gives more than this share of the couplings the sign of the diagonal.
constexpr double rotated_share = 0.1;
/// A smaller level costs too little to trade iterations for.
constexpr Index fewest_rows_if_wide = 20'000;

}  // namespace

struct Coarsener::Input {
  const BlockMatrix& a;
  const Scaling& scaling;
  double radius;
  BlockMatrix guide = scaling.guide(a);
  /// Global sizes, so that all ranks make the same choice.
  Index rows = whole(a.rows());
  Index blocks = whole(a.nodes->nnz);

  Index whole(Index own) const { return sum_over(a.halo, own); }

  /// A level that shrinks less costs more than it gains.
  bool shrinks_to(Index coarse) const { return coarse > 0 && 10 * coarse <= 8 * rows; }

  /// Where every node is a few steps from every other, as in a social graph, products fill in.
  bool fills_in(const BlockProduct& product, Index factor) const {
    return whole(product.result().nodes->nnz) > factor * blocks;
  }
};

std::optional<Coarsened> Coarsener::next(const BlockMatrix& a, const Scaling& scaling,
                                         double radius) {
  const Input level{a, scaling, radius};
  if (depth_ == 0 && settings_.coarsening != Coarsening::classical) find_modes(level);
  const bool by_blocks = !a.scalar() || modes_.view.cols > 1;
  const Strength strength(level.guide, scaling, by_blocks, modes_,
                          by_blocks ? block_threshold : scalar_threshold);
  clock_.lap("strength");
  if (strength.strong_connections == 0) return std::nullopt;
  if (depth_ == 0) {
    first_classical_ = by_blocks ? never : choose_first_classical(level, strength);
    finest_nnz_ = level.whole(a.nnz());
  }
  std::optional<Coarsened> result;
  if (depth_ >= first_classical_) {
    result = by_splitting(level, strength);
    // On a graph with no geometry each classical level would have more entries than the last.
    const bool filled_in =
        result && level.whole(result->galerkin.rap.result().nnz()) > 2 * finest_nnz_;
    if (filled_in && settings_.coarsening == Coarsening::automatic) {
      result.reset();
      first_classical_ = never;
    }
  }
  if (depth_ < first_classical_) result = by_aggregation(level, strength);
  ++depth_;
  return result;
}

void Coarsener::follow(const BlockMatrix& r) {
  if (modes_.buffer) modes_ = relocated(r, modes_);
}

void Coarsener::find_modes(const Input& level) {
  modes_ = first_modes(level.a, settings_);
  if (level.a.scalar() && !modes_.buffer && level.scaling.unbalanced > most_unbalanced) {
    modes_ = relax_ones(level.guide, level.scaling, level.radius);
  }
  clock_.lap("prolongator");
}

// Aggregation sets up several times faster, so it is preferred. Even where it converges poorly it
// may serve on the first level, as aggressive coarsening.
int Coarsener::choose_first_classical(const Input& level, const Strength& strength) const {
  if (settings_.coarsening != Coarsening::automatic) {
    return settings_.coarsening == Coarsening::classical ? 0 : never;
  }
  const auto rows = static_cast<double>(level.rows);
  const double mean = static_cast<double>(level.blocks) / rows;
  const Index longest = most_over(level.a.halo, level.a.nodes->longest_row);
  const bool has_hubs = static_cast<double>(longest) > 64 * mean;
  if (is_complex(level.a.dtype) || has_hubs) return never;

  const double degree = strength.strong_connections / rows;
  // Classical interpolation keeps only the vector of ones, which every coarse level has as its
  // mode.
  // With over 12 entries a row, it would also make the second level too dense.
  const int earliest = modes_.buffer || mean > 12 ? 1 : 0;
  // Aggregation's coarse matrices lose their stability as convection comes to dominate.
  if (!settings_.hermitian) return degree < 0.85 * (mean - 1) ? earliest : 1;
  if (modes_.buffer) return never;
  // Rough coefficients make strong connections one-sided. Anisotropy along the grid lines leaves
  // two to a row.
  const bool rough = strength.one_sided > 0.15;
  const bool along_lines = degree < 2.5;
  const bool rotated = strength.repelling > rotated_share;
  return rough || along_lines ? earliest : rotated ? 1 : never;
}

// Few neighbours make small aggregates, and so a second level that costs more than the first.
// Twice as many nodes in each take no more iterations, given a second smoothing step.
bool Coarsener::suits_wide_aggregates(const Input& level, const Strength& strength) const {
  const auto rows = static_cast<double>(level.rows);
  return depth_ == 0 && settings_.coarsening != Coarsening::unsmoothed && level.a.scalar() &&
         !modes_.buffer && !is_complex(level.a.dtype) && level.rows >= fewest_rows_if_wide &&
         static_cast<double>(level.blocks) <= 8 * rows &&
         strength.strong_connections >= 3.5 * rows && strength.repelling <= rotated_share;
}

std::optional<Coarsened> Coarsener::by_aggregation(const Input& level, const Strength& strength) {
  const BlockMatrix& a = level.a;
  const Scaling& scaling = level.scaling;
  const bool wide = suits_wide_aggregates(level, strength);
  const Aggregates aggregates = aggregate(strength, wide ? 3 : 2);
  clock_.lap("coarsening");
  const Index modes = modes_.buffer ? modes_.view.cols : 1;
  const Index count = level.whole(aggregates.count);
  if (!level.shrinks_to(count)) return std::nullopt;
  // If aggregates are too small for all the modes, use as many as still halve the unknowns.
  const Index width =
      level.shrinks_to(count * modes) ? modes : std::max<Index>(level.rows / (2 * count), 1);

  // The QR of one vector only scales it, and the cycle scales each unknown anyway.
  const Tentative tentative =
      a.scalar() && modes == 1
          ? Tentative{modes_, {}}
          : factor_modes(a, scaling, aggregates, modes_, static_cast<int>(width));
  modes_ = tentative.coarse_modes;
  for (bool smoothed = settings_.coarsening != Coarsening::unsmoothed || depth_ > 0;;
       smoothed = false) {
    BlockMatrix p = smooth_prolongator(level.guide, scaling, strength, aggregates, tentative.values,
                                       smoothed ? damping / level.radius : 0);
    clock_.lap("prolongator");
    BlockProduct ap(a, p);
    if (smoothed && level.fills_in(ap, 3)) continue;
    Galerkin galerkin(p, std::move(ap));
    if (smoothed && level.fills_in(galerkin.rap, 2)) continue;
    return Coarsened{smoothed ? Coarsening::aggregation : Coarsening::unsmoothed, std::move(p),
                     std::move(galerkin), wide};
  }
}

std::optional<Coarsened> Coarsener::by_splitting(const Input& level, const Strength& strength) {
  BlockMatrix p = classical_prolongator(level.guide, level.scaling, strength);
  clock_.lap("coarsening");
  if (!level.shrinks_to(p.halo ? p.halo->all() : p.cols())) return std::nullopt;
  Galerkin galerkin(level.a, p);
  return Coarsened{Coarsening::classical, std::move(p), std::move(galerkin)};
}

}  // namespace sparsa::detail
