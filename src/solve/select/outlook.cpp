#include "solve/select/outlook.hpp"

#include <algorithm>
#include <cmath>

#include "comm/division.hpp"
#include "device/dispatch.hpp"
#include "device/launch.hpp"
#include "precond/amg/coarsening/block_matrix.hpp"
#include "solve/select/kernels/probes.hpp"

namespace sparsa::detail {
namespace {

/// Shares of the rows, as MatrixProperties has them, from the systems of bench/automatic.py. Waves
/// have 0.7 or more opposed, and others at most 0.46. Linear elements have hardly any outweighed,
/// and flat or quadratic ones 0.07 or more. A short time step has 0.75 or more unbalanced.
constexpr double opposed_if_waves = 0.6;
constexpr double outweighed_in_diffusion = 0.005;
constexpr double unbalanced_in_mass = 0.7;
/// Solids, curls and elements of high order have a coupling under 8; rubber and plates, over 40.
constexpr double coupling_if_stiff = 20;
/// Units raise the coupling too. Without them, plates and frames have 0.14 or more of their rows
/// outweighed, solids and curls 0.54 or more, and linear elements for diffusion at most 0.1.
constexpr double outweighed_if_stiff = 0.1;
constexpr double outweighed_if_vector = 0.5;
/// A row with this multiple of the mean length is a hub.
constexpr Index hub_ratio = 64;
/// What a solve gains, on average, with the default check of its error.
constexpr double default_digits = 11;

struct Likeness {
  bool waves;
  bool like_mass;
  bool diffusion;
  /// Whether it is stiff, or else in uneven units.
  bool strong;
  bool operator==(const Likeness&) const = default;
};

Likeness likeness_of(const MatrixProperties& found) {
  const bool strong = found.coupling > coupling_if_stiff;
  const bool waves = found.opposed_share > opposed_if_waves && !strong;
  const bool like_mass = found.unbalanced_share > unbalanced_in_mass && found.coupling > 1.05 &&
                         found.opposed_share < 0.01;
  const bool diffusion = found.has_one_sign() && !waves && !like_mass &&
                         found.outweighed_share <= outweighed_in_diffusion;
  return {waves, like_mass, diffusion, strong};
}

double outweighed_without_units(MatrixView a, const Analysis& found, Index rows) {
  const Block diagonal = with_ghosts(found.halo, found.diagonal);
  const double count = with_scalar(a.values.dtype, [&]<class T>(T) {
    const kernels::CountOutweighed<T> kernel{a.ref<T>(), diagonal.as<T>()};
    return reduce(a.pattern.device, a.pattern.row_extent(), kernel).value[0];
  });
  return sum_over(found.halo, count) / static_cast<double>(rows);
}

/// Whether multigrid may be chosen for a symmetric matrix that the caller has said nothing of.
bool lacks_hints(const ResolvedOptions& resolved, const Analysis& found) {
  return !resolved.product && (!resolved.preconditioner || resolved.states(amg_type)) &&
         resolved.method != &direct_method && (found.hermitian() || found.symmetric) &&
         found.has_one_sign() && !resolved.hints.gradient.pattern;
}

}  // namespace

Outlook outlook_for(const ResolvedOptions& resolved, MatrixView a, const Analysis& found) {
  const AmgSettings& amg = resolved.amg;
  const auto [waves, like_mass, diffusion, strong] = likeness_of(found);
  const bool stiff = !diffusion && !resolved.preconditioner && lacks_hints(resolved, found) &&
                     strong &&
                     outweighed_without_units(a, found, resolved.rows) > outweighed_if_stiff;
  // Whoever tunes multigrid expects it, unless factors are far quicker, as for plane elasticity.
  const Hints& hints = resolved.hints;
  const bool plane = hints.coordinates.buffer && hints.coordinates.view.cols == 2;
  const bool tuned = ((amg.modes() > 0 || hints.gradient.pattern) && !plane && !stiff) ||
                     (amg.block_size > 0 && !hints.coordinates.buffer) ||
                     amg.coarsening != Coarsening::automatic ||
                     amg.smoother != Smoother::automatic || !amg.may_promote;
  const double rtol = resolved.settings.real(rtol_parameter);
  // A multiplier's long row stays out of the hierarchies.
  const bool may_be_border = found.zero_diagonal_row >= 0 &&
                             (found.hermitian() || 50 * a.pattern.longest_row > a.pattern.rows);
  return {.at_home = diffusion || (amg.modes() > 0 && !stiff),
          .waves = waves,
          .like_mass = like_mass,
          .stiff = stiff,
          .skew_saddle = found.zero_diagonal_row >= 0 && !found.symmetric && !found.hermitian(),
          .hubs = !resolved.halo && !a.pattern.device.is_cpu() && !may_be_border &&
                  a.pattern.longest_row * a.pattern.rows > hub_ratio * a.pattern.nnz,
          .may_try_jacobi = !tuned && !waves && !stiff,
          .may_factor_first = !diffusion && !tuned && !resolved.halo,
          .triangles = found.hermitian() || found.symmetric ? 1 : 2,
          .depth = rtol > 0 ? std::clamp(-std::log10(rtol) / default_digits, 0.1, 1.0) : 1};
}

bool same_outlook(const MatrixProperties& now, const MatrixProperties& before) {
  return likeness_of(now) == likeness_of(before);
}

std::string missing_hints(const ResolvedOptions& resolved, MatrixView a, const Analysis& found,
                          const Outlook& outlook) {
  if (outlook.at_home || outlook.waves || outlook.like_mass || found.coupling > coupling_if_stiff ||
      !lacks_hints(resolved, found) ||
      outweighed_without_units(a, found, resolved.rows) <= outweighed_if_vector) {
    return "";
  }
  const Index node = most_over(found.halo, Index{detect_block_size(a.pattern)});
  if (node == 1) {
    return " If it is a curl-curl matrix on edge elements, give gradient and coordinates, with "
           "which ams needs few iterations.";
  }
  return node > 3 ? ""
                  : " If it is from elasticity, give coordinates, with which multigrid needs far "
                    "fewer iterations.";
}

}  // namespace sparsa::detail
