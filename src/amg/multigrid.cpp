#include "amg/multigrid.hpp"

#include "amg/coarsening.hpp"
#include "amg/cycle.hpp"
#include "amg/smoother.hpp"
#include "device/dispatch.hpp"

namespace sparsa::detail {

using kernels::Role;

namespace {

constexpr std::size_t most_levels = 30;

/// What the set-up keeps of a level, beside its part in the cycle.
struct Level {
  Hierarchy::Level summary;
  Scaling scaling;
  double radius = 0;
  /// Empty on the last level.
  BlockMatrix p;
  std::optional<Galerkin> galerkin;
};

const char* name_of(Coarsening method) {
  return method == Coarsening::classical    ? "classical"
         : method == Coarsening::unsmoothed ? "unsmoothed"
                                            : "aggregation";
}

int block_size_for(const Matrix& a, const AmgSettings& settings) {
  if (settings.coarsening == Coarsening::classical) return 1;
  if (settings.block_size > 0) return settings.block_size;
  const bool one_mode = settings.near_nullspace.buffer && settings.near_nullspace.view.cols == 1;
  return one_mode ? 1 : detect_block_size(*a.pattern);
}

}  // namespace

/// The set-up: it makes the levels, and loads the cycle from them.
struct Multigrid::State {
  State(const Matrix& a, AmgSettings given)
      : settings(std::move(given)),
        device(a.device()),
        blocking(a.pattern, block_size_for(a, settings)),
        refreshable(settings.expects_refresh),
        clock(device),
        cycle(device) {
    if (settings.smoother == Smoother::automatic) {
      settings.smoother = settings.hermitian ? Smoother::chebyshev : Smoother::l1_jacobi;
    }
  }

  Dtype cycle_type(const Matrix& a) const {
    if (settings.double_precision) return widened(a.dtype);
    return is_complex(a.dtype) ? Dtype::complex64 : Dtype::float32;
  }

  /// Computes all levels. With a coarsener it makes the prolongators, and else keeps them. Whatever
  /// exists already is overwritten in place.
  void build(const Matrix& finest, Coarsener* coarsener) {
    const Dtype dtype = cycle_type(finest);
    rounding = {is_single(finest.dtype) ? 0x1p-26 : 0x1p-49, is_single(dtype) ? 1e-9 : 1e-14};
    BlockMatrix a = blocking(finest);
    for (std::size_t depth = 0;; ++depth) {
      if (depth == levels.size()) levels.emplace_back().summary = {a.rows(), a.nnz(), a.height, {}};
      if (depth == cycle.size()) cycle.extend(dtype, a.rows());
      Level& level = levels[depth];
      if (depth == 0) {
        level.scaling.measure_finest(a);
      } else {
        link(depth - 1, a, dtype);
      }
      if (a.rows() <= Coarsest::most_rows(finest)) {
        level.summary.method = "dense";
        cycle[depth].inverse.load(a, level.scaling, rounding, settings.hermitian);
        clock.lap("coarsest");
        break;
      }

      cycle[depth].a.load(a, Role::matrix, level.scaling, level.scaling, dtype);
      clock.lap("storage");
      if (level.radius <= radius_near_bound)
        level.radius = settings.hermitian ? cycle.radius(depth) : 1;
      const double radius = level.radius;
      clock.lap("smoother");
      if (coarsener == nullptr) {
        if (level.galerkin) level.galerkin->recompute(a, level.p);
        if (level.p && !level.galerkin) level.galerkin.emplace(a, level.p);
      } else if (depth + 1 < most_levels) {
        coarsen(level, *coarsener, a, radius);
      }
      cycle[depth].set_smoothing(smoothing_weights(settings.smoother, steps_for(depth), radius));
      if (!level.p) {
        level.summary.method = "smoother";
        break;
      }
      if (depth == 0 && !refreshable) refreshable = is_cheap_to_keep(*level.galerkin, finest);
      if (!refreshable) level.galerkin->ap.reset();
      a = level.galerkin->rap.result();
      clock.lap("galerkin");
    }
    if (!refreshable) shed(levels.size() - 1);
  }

  static void coarsen(Level& level, Coarsener& coarsener, const BlockMatrix& a, double radius) {
    std::optional<Coarsened> made = coarsener.next(a, level.scaling, radius);
    if (!made) return;
    level.summary.method = name_of(made->method);
    level.p = std::move(made->p);
    level.galerkin.emplace(std::move(made->galerkin));
  }

  /// Scales the level under `depth`, whose matrix is `coarse`, and the transfers between the two.
  void link(std::size_t depth, const BlockMatrix& coarse, Dtype dtype) {
    const Level& upper = levels[depth];
    Scaling& lower = levels[depth + 1].scaling;
    lower.measure_coarse(coarse, upper.galerkin->r, upper.scaling, rounding);
    cycle[depth].p.load(upper.p, Role::prolongator, upper.scaling, lower, dtype);
    cycle[depth].r.load(upper.galerkin->r, Role::restrictor, lower, upper.scaling, dtype);
    if (!refreshable) shed(depth);
  }

  /// A second step costs a small level only a launch. On a large one it must save a fifth of the
  /// iterations, which it does not where interpolation or the coarser levels are the limit.
  int steps_for(std::size_t depth) const {
    const Hierarchy::Level& level = levels[depth].summary;
    if (!settings.hermitian || level.nnz < 2'000'000 || !levels[depth].p) return 2;
    if (level.method == name_of(Coarsening::classical)) return 1;
    return depth == 0 && (level.block_size > 1 || level.nnz <= 8 * level.rows) ? 1 : 2;
  }

  /// What a quick refresh needs is kept unasked only if it is small beside the matrix.
  static bool is_cheap_to_keep(const Galerkin& galerkin, const Matrix& finest) {
    const Index extra = galerkin.bytes() + galerkin.rap.result().bytes();
    return extra <= 3 * finest.nnz() * (size_of(widened(finest.dtype)) + 4) / 2;
  }

  void shed(std::size_t depth) {
    if (depth == 0) blocking.shed();
    levels[depth].galerkin.reset();
    levels[depth].scaling.shed();
    for (CycleMatrix* matrix : {&cycle[depth].p, &cycle[depth].r}) matrix->shed();
    // Otherwise the adjoint cycle may yet be made from it.
    if (settings.hermitian) cycle[depth].a.shed();
  }

  /// Of a level and its transfers, and the pattern of the level under it.
  Index bytes(std::size_t depth) const {
    const Level& level = levels[depth];
    const Index own = cycle[depth].bytes() + level.scaling.bytes() + level.p.bytes();
    if (const auto& kept = level.galerkin) return own + kept->bytes();
    if (!level.p) return own;
    return own + cycle[depth].r.pattern_bytes() + cycle[depth + 1].a.pattern_bytes();
  }

  /// Makes the cycle anew around the prolongators.
  void rebuild_cycle(const Matrix& a) {
    adjoint.reset();
    cycle.clear();
    build(a, nullptr);
  }

  /// A copy of the cycle shares its transfers and its weights, and follows their refreshes.
  void load_adjoint() {
    if (!adjoint) {
      adjoint = cycle;
      for (std::size_t depth = 0; depth < cycle.size(); ++depth) {
        (*adjoint)[depth].a = {};
        (*adjoint)[depth].inverse = {};
      }
    }
    for (std::size_t depth = 0; depth < cycle.size(); ++depth) {
      const CycleLevel& from = cycle[depth];
      CycleLevel& to = (*adjoint)[depth];
      to.a.load_adjoint(from.a, levels[depth].scaling);
      to.inverse.load_adjoint(from.inverse, levels[depth].scaling, from.b.view.dtype);
    }
  }

  const Scaling& finest_scaling() const { return levels.front().scaling; }

  AmgSettings settings;
  Device device;
  Blocking blocking;
  kernels::Rounding rounding{};
  /// Whether it holds all that a refresh in place needs.
  bool refreshable;
  StageClock clock;
  std::vector<Level> levels;
  Cycle cycle;
  std::optional<Cycle> adjoint;
};

Multigrid::Multigrid(const Matrix& a, AmgSettings settings)
    : state_(std::make_unique<State>(a, std::move(settings))) {
  state_->clock.restart();
  if (a.rows() == 0) return;
  Coarsener coarsener(state_->settings, state_->clock);
  state_->build(a, &coarsener);
  state_->settings.near_nullspace = state_->settings.coordinates = {};
}

Multigrid::~Multigrid() = default;

bool Multigrid::refresh(const Matrix& a) {
  State& self = *state_;
  if (a.rows() == 0) return true;
  self.clock.restart();
  if (self.refreshable) {
    self.build(a, nullptr);
    return true;
  }
  self.refreshable = true;
  self.rebuild_cycle(a);
  return false;
}

bool Multigrid::promote(const Matrix& a) {
  if (state_->settings.double_precision || a.rows() == 0) return false;
  state_->settings.double_precision = true;
  state_->clock.restart();
  state_->rebuild_cycle(a);
  return true;
}

Hierarchy Multigrid::describe() const {
  const State& self = *state_;
  Hierarchy result;
  result.bytes = self.blocking.bytes();
  for (std::size_t depth = 0; depth < self.levels.size(); ++depth) {
    const Level& level = self.levels[depth];
    const Hierarchy::Level& finest = self.levels.front().summary;
    result.levels.push_back(level.summary);
    result.operator_complexity +=
        double(level.summary.nnz) / double(std::max<Index>(finest.nnz, 1));
    result.grid_complexity += double(level.summary.rows) / double(finest.rows);
    result.bytes += self.bytes(depth);
  }
  result.smoother = self.settings.smoother == Smoother::chebyshev ? "chebyshev" : "l1_jacobi";
  result.precision = self.settings.double_precision ? "double" : "single";
  result.stages = self.clock.stages();
  return result;
}

void Multigrid::reserve(int columns) {
  state_->cycle.reserve(columns);
  if (state_->adjoint) state_->adjoint->reserve(columns);
}

void Multigrid::calibrate(ConstView r) {
  if (r.rows > 0) state_->cycle.calibrate(state_->finest_scaling(), r);
}

void Multigrid::apply(ConstView r, View z) { precondition(r, z, r, nullptr, {}); }

void Multigrid::prepare_adjoint() { state_->load_adjoint(); }

void Multigrid::apply_adjoint(ConstView r, View z) {
  if (r.rows > 0) state_->adjoint->run(state_->finest_scaling(), r, z, r, nullptr, {});
}

void Multigrid::precondition(ConstView r, View z, ConstView q, kernels::CgDots* dots,
                             const Reducer& reducer) {
  if (r.rows > 0) state_->cycle.run(state_->finest_scaling(), r, z, q, dots, reducer);
}

}  // namespace sparsa::detail
