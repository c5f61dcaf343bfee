#include "amg/coarsening.hpp"

#include <cstdio>

#include "amg/classical.hpp"
#include "amg/knob.hpp"
#include "amg/modes.hpp"
#include "amg/prolongator.hpp"

namespace sparsa::detail {

struct Coarsener::Input {
  const BlockMatrix& a;
  const Scaling& scaling;
  double radius;

  /// A level that shrinks less costs more than it gains.
  bool shrinks_to(Index rows) const { return rows > 0 && 10 * rows <= 8 * a.rows(); }

  /// Where every node is a few steps from every other, as in a social graph, A P fills in.
  bool fills_in(const BlockProduct& ap) const {
    return ap.result().nodes->nnz > Index(knob("K_FILL", 4)) * a.nodes->nnz;
  }
};

std::optional<Coarsened> Coarsener::next(const BlockMatrix& a, const Scaling& scaling, double radius) {
  const Input level{a, scaling, radius};
  if (depth_ == 0) start(level);
  const bool by_blocks = !a.scalar() || modes_.view.cols > 1;
  const double threshold = by_blocks ? knob("K_BTHETA", 0.1) : method_ == Coarsening::classical ? knob("K_CTHETA", 0.25) : depth_ == 0 ? knob("K_THETA", 0.25) : knob("K_THETA1", 0.25);
  const Strength strength(a, scaling, by_blocks, modes_, threshold);
  clock_.lap("strength");
  if (knob("K_V", 0) > 0) std::printf("   level %d unbalanced %.2f degree %.1f one-sided %.3f repelling %.3f radius %.3f\n", depth_, scaling.unbalanced, strength.strong_connections / a.nodes->rows, strength.one_sided, strength.repelling, radius);
  if (strength.strong_connections == 0) return std::nullopt;
  if (method_ == Coarsening::automatic) method_ = Coarsening::aggregation;
  if (depth_ >= knob("K_SWITCH", 99)) method_ = knob("K_TO", 0) > 0 ? Coarsening::classical : Coarsening::aggregation;
  auto result = method_ == Coarsening::classical && !by_blocks ? by_splitting(level, strength)
                                                               : by_aggregation(level, strength);
  ++depth_;
  return result;
}

void Coarsener::start(const Input& level) {
  if (method_ == Coarsening::classical && level.a.scalar()) return;
  modes_ = first_modes(level.a, settings_);
  const bool scalar = level.a.scalar() && modes_.view.cols <= 1;
  if (scalar ? level.scaling.unbalanced > knob("K_UNBAL", 0.2) : knob("K_BRELAX", 0) > 0) {
    modes_ = relax_modes(level.a, level.scaling, level.radius, modes_, int(knob("K_RELAX", 6)));
  }
  clock_.lap("prolongator");
}

std::optional<Coarsened> Coarsener::by_aggregation(const Input& level, const Strength& strength) {
  const auto& [a, scaling, radius] = level;
  const Aggregates aggregates = aggregate(strength, (int(knob("K_GAPS", 0)) >> std::min(depth_, 1) & 1) != 0);
  clock_.lap("coarsening");
  const Index modes = modes_.buffer ? modes_.view.cols : 1;
  if (!level.shrinks_to(aggregates.count * modes)) return std::nullopt;

  // The QR of one vector only scales it, and the cycle scales each unknown anyway.
  const Tentative tentative = a.scalar() && modes == 1
                                  ? Tentative{modes_, {}}
                                  : factor_modes(a, scaling, aggregates, modes_);
  modes_ = tentative.coarse_modes;
  for (bool smoothed = method_ != Coarsening::unsmoothed || depth_ > 0;; smoothed = false) {
    BlockMatrix p = smooth_prolongator(a, scaling, strength, aggregates, tentative.values,
                                       smoothed ? knob("K_OMEGA", 4.0 / 3) / radius : 0);
    clock_.lap("prolongator");
    BlockProduct ap(a, p);
    if (smoothed && level.fills_in(ap)) continue;
    Galerkin galerkin(p, std::move(ap));
    return Coarsened{smoothed ? Coarsening::aggregation : Coarsening::unsmoothed, std::move(p),
                     std::move(galerkin)};
  }
}

std::optional<Coarsened> Coarsener::by_splitting(const Input& level, const Strength& strength) {
  BlockMatrix p = classical_prolongator(level.a, level.scaling, strength);
  clock_.lap("coarsening");
  if (!level.shrinks_to(p.cols())) return std::nullopt;
  Galerkin galerkin(level.a, p);
  return Coarsened{Coarsening::classical, std::move(p), std::move(galerkin)};
}

}  // namespace sparsa::detail
