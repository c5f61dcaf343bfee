#include "precond/amg/coarsening/coarsening.hpp"

#include <algorithm>
#include <limits>
#include <utility>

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
/// The prolongator is smoothed with these over the spectral radius. They measure better than 4/3,
/// the more so the larger the aggregates are.
constexpr double damping = 1.5;
constexpr double wide_damping = 1.6;
constexpr double two_dampings[] = {1.2, 2};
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

  bool has_hubs() const {
    const auto longest = static_cast<double>(most_over(a.halo, a.nodes->longest_row));
    return longest * static_cast<double>(rows) > 64 * static_cast<double>(blocks);
  }
};

std::optional<Coarsened> Coarsener::next(const BlockMatrix& a, const Scaling& scaling,
                                         double radius) {
  const Input level{a, scaling, radius};
  if (depth_ == 0 && settings_.coarsening != Coarsening::classical) find_modes(level);
  if (depth_ == 0) finest_nnz_ = level.whole(a.nnz());
  // Where every node is a few steps from every other, as in a social graph, products fill in. Then
  // a classical level gives way to aggregation, and that to fewer steps of smoothing.
  for (int most_steps = settings_.coarsening == Coarsening::unsmoothed && depth_ == 0 ? 0 : 2;;) {
    std::optional<Interpolation> made = interpolate(level, most_steps);
    if (!made) return std::nullopt;
    const bool limited = made->method == Coarsening::aggregation;
    Galerkin galerkin = limited ? Galerkin(a, made->p, 3 * level.blocks) : Galerkin(a, made->p);
    const BlockMatrix& coarse = galerkin.coarse();
    clock_.lap("galerkin");
    if (limited && (!coarse || level.whole(coarse.nodes->nnz) > 2 * level.blocks)) {
      most_steps = made->smoothing_steps - 1;
    } else if (made->method == Coarsening::classical &&
               settings_.coarsening == Coarsening::automatic &&
               level.whole(coarse.nnz()) > 2 * finest_nnz_) {
      first_classical_ = never;
    } else {
      modes_ = std::exchange(made->coarse_modes, {});
      twice_above_ = made->smoothing_steps == 2;
      ++depth_;
      return Coarsened{std::move(*made), std::move(galerkin)};
    }
  }
}

std::optional<Interpolation> Coarsener::interpolate(const Input& level, int most_steps) {
  const bool by_blocks = !level.a.scalar() || modes_.view.cols > 1;
  const Strength strength(level.guide, level.scaling, by_blocks, modes_,
                          by_blocks ? block_threshold : scalar_threshold);
  clock_.lap("strength");
  if (strength.strong_connections == 0) return std::nullopt;
  if (!first_classical_)
    first_classical_ = by_blocks ? never : choose_first_classical(level, strength);
  if (depth_ < *first_classical_) return by_aggregation(level, strength, most_steps);

  BlockMatrix p = classical_prolongator(level.guide, level.scaling, strength);
  clock_.lap("coarsening");
  if (!level.shrinks_to(p.halo ? p.halo->all() : p.cols())) return std::nullopt;
  return Interpolation{Coarsening::classical, std::move(p)};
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
  if (is_complex(level.a.dtype) || level.has_hubs()) return never;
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
  if (rough || along_lines) return earliest;
  return !rotated ? never : suits_second_smoothing(level, strength) ? 2 : 1;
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

// With rotated anisotropy, an aggregate's function must reach far along the strong direction. Where
// few connections are strong, a second step adds few entries, and saves two iterations in five. On
// the small levels of any problem it costs little.
bool Coarsener::suits_second_smoothing(const Input& level, const Strength& strength) const {
  if (!settings_.hermitian || !level.a.scalar() || modes_.buffer || is_complex(level.a.dtype))
    return false;
  const auto rows = static_cast<double>(level.rows);
  const bool gains =
      depth_ == 0 ? strength.repelling > rotated_share && strength.strong_connections <= 5 * rows
                  : (twice_above_ || depth_ >= 2) && level.blocks <= 32 * level.rows;
  return gains && !level.has_hubs();
}

std::optional<Interpolation> Coarsener::by_aggregation(const Input& level, const Strength& strength,
                                                       int most_steps) {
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
  const int steps = most_steps == 2 && !suits_second_smoothing(level, strength) ? 1 : most_steps;
  const bool large = wide || (depth_ > 0 && a.scalar() && modes == 1);
  const double weight = steps == 0   ? 0
                        : steps == 2 ? two_dampings[0]
                        : large      ? wide_damping
                                     : damping;
  BlockMatrix p = smooth_prolongator(level.guide, scaling, strength, aggregates, tentative.values,
                                     weight / level.radius);
  if (steps == 2)
    p = smooth_again(a, scaling, strength, aggregates, p, two_dampings[1] / level.radius);
  clock_.lap("prolongator");
  return Interpolation{steps > 0 ? Coarsening::aggregation : Coarsening::unsmoothed, std::move(p),
                       wide, steps, tentative.coarse_modes};
}

}  // namespace sparsa::detail
