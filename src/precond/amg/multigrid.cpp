#include "precond/amg/multigrid.hpp"

#include <algorithm>

#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "precond/amg/across_ranks.hpp"
#include "precond/amg/balance/balance.hpp"
#include "precond/amg/coarsening/coarsening.hpp"
#include "precond/amg/coarsening/nodes.hpp"
#include "precond/amg/cycle.hpp"
#include "precond/amg/smoother.hpp"

namespace sparsa::detail {

using kernels::Role;

namespace {

constexpr std::size_t most_levels = 30;

/// What the set-up keeps of a level, beside its part in the cycle.
struct Level {
  /// Over all ranks.
  Hierarchy::Level summary;
  /// Whether the next level is this one on fewer ranks. Then it is not smoothed, nor reported.
  bool moves = false;
  /// As Coarsened's.
  bool wide = false;
  Scaling scaling;
  double radius = 0;
  /// Empty on the last level.
  BlockMatrix p;
  std::optional<Galerkin> galerkin;

  /// Computes the next level's matrix, in place if it is still there.
  void follow(const BlockMatrix& a) {
    if (galerkin) return galerkin->recompute(a, p);
    galerkin.emplace(a, p);
  }
};

const char* name_of(Coarsening method) {
  return method == Coarsening::classical    ? "classical"
         : method == Coarsening::unsmoothed ? "unsmoothed"
                                            : "aggregation";
}

/// Where each rank's rows must start for it to have whole nodes, which are those of its coordinates
/// if it has any. Empty if they start there.
std::vector<Index> starts_of_nodes(int size, const AmgSettings& settings) {
  if (!settings.halo) return {};
  const Halo& rows = *settings.halo;
  std::vector<Index> starts = rows.starts;
  if (settings.coordinates.buffer) {
    starts = Numbering::divide(rows.channel, settings.coordinates.view.rows * size).starts;
  }
  for (Index& start : starts) start -= start % size;
  if (starts == rows.starts) starts.clear();
  return starts;
}

/// The ranks that a coarse level should move to, or 0 if it is to stay. With too few rows each they
/// would only wait for messages.
int fewer_holders(const BlockMatrix& a, Index rows) {
  const Index fewest = a.device().is_cpu() ? 200 : 2000;
  const int holders = a.halo->holders();
  if (holders == 1 || rows >= fewest * holders) return 0;
  return static_cast<int>(std::max<Index>(rows / (4 * fewest), 1));
}

}  // namespace

/// The set-up: it makes the levels, and loads the cycle from them.
struct Multigrid::State {
  State(const Matrix& a, AmgSettings given)
      : settings(std::move(given)),
        device(a.device()),
        block_size(node_size(a, settings)),
        node_starts(starts_of_nodes(block_size, settings)),
        blocking(a.pattern, node_starts.empty() ? block_size : 1, settings.halo),
        balance(settings.modes()),
        reducer(reducer_of(settings.halo)),
        refreshable(settings.expects_refresh),
        cycle(device) {}

  /// Of the matrix that the levels are made from.
  bool hermitian() const { return settings.hermitian || balance.symmetric(); }

  Smoother smoother() const {
    if (settings.smoother != Smoother::automatic) return settings.smoother;
    return hermitian() ? Smoother::chebyshev : Smoother::l1_jacobi;
  }

  Dtype cycle_type(const Matrix& a) const {
    if (settings.double_precision) return widened(a.dtype);
    return is_complex(a.dtype) ? Dtype::complex64 : Dtype::float32;
  }

  /// Computes all levels. With a coarsener it makes the prolongators, and else keeps them. Whatever
  /// exists already is overwritten in place.
  void build(const Matrix& finest, Coarsener* coarsener) {
    const Dtype dtype = cycle_type(finest);
    rounding = {is_single(finest.dtype) ? 0x1p-26 : 0x1p-49, is_single(dtype) ? 1e-9 : 1e-14,
                dropped_counter.fill(0).as<int>()};
    BlockMatrix a = blocking(finest);
    const Index dense_rows = Coarsest::most_rows(device, sum_over(a.halo, finest.nnz()));
    for (std::size_t depth = 0;; ++depth) {
      if (depth == levels.size()) {
        levels.emplace_back().summary = {
            sum_over(a.halo, a.rows()), sum_over(a.halo, a.nnz()), a.height, {}};
      }
      if (depth == cycle.size()) cycle.extend(dtype, a.rows());
      Level& level = levels[depth];
      const bool dense = level.summary.rows <= dense_rows;
      if (depth == 0) a = balanced(finest, a);
      if (settings.complex_symmetric && !dense) level.scaling.measure_phases(a);
      if (depth > 0) link(depth - 1, a, dtype);
      if (a.halo && move(depth, a, dense, coarsener)) continue;
      if (dense) {
        level.summary.method = "dense";
        cycle[depth].inverse.load(a, level.scaling, rounding, settings.hermitian);
        clock.lap("coarsest");
        break;
      }

      cycle[depth].a.load(a, Role::matrix, level.scaling, level.scaling, dtype);
      clock.lap("storage");
      if (level.radius <= radius_near_bound) level.radius = hermitian() ? cycle.radius(depth) : 1;
      const double radius = level.radius;
      clock.lap("smoother");
      if (coarsener == nullptr) {
        if (level.p) level.follow(a);
      } else if (depth + 1 < most_levels) {
        coarsen(level, *coarsener, a, radius);
      }
      cycle[depth].set_smoothing(smoothing_weights(smoother(), steps_for(depth), radius),
                                 correction_for(depth));
      if (!level.p) {
        level.summary.method = "smoother";
        break;
      }
      if (depth == 0 && !refreshable) refreshable = is_cheap_to_keep(*level.galerkin, finest);
      if (!refreshable) level.galerkin->shed();
      a = level.galerkin->coarse();
      clock.lap("galerkin");
    }
    if (!refreshable) shed(levels.size() - 1);
    cycle.reserve(1);
    dropped_modes = sum_over(settings.halo, fetch(rounding.dropped, device));
    // The solver projects out a scalar problem's constants, but knows nothing of rigid motions.
    if (dropped_modes > 0 && settings.hermitian && a.height > 1)
      cycle[levels.size() - 1].inverse.release_pins(dtype);
  }

  /// The first level's matrix, with its scaling measured. `given` is `finest` in blocks.
  BlockMatrix balanced(const Matrix& finest, const BlockMatrix& given) {
    Scaling& scaling = levels.front().scaling;
    scaling.measure_finest(given);
    const std::optional<Matrix> weighted = balance(finest, scaling, block_size, settings);
    if (!weighted) return given;
    BlockMatrix a = blocking(*weighted);
    scaling.measure_finest(a);
    clock.lap("balancing");
    return a;
  }

  /// Whether the level has the caller's matrix, though maybe on other ranks.
  bool is_finest(std::size_t depth) const {
    return std::all_of(levels.begin(), levels.begin() + static_cast<Index>(depth),
                       [](const Level& upper) { return upper.moves; });
  }

  /// Gives each rank whole nodes of `a`, or puts it on fewer ranks if it is small, or if it was
  /// when the prolongators were made.
  bool move(std::size_t depth, BlockMatrix& a, bool dense, Coarsener* coarsener) {
    Level& level = levels[depth];
    const bool mends_nodes = depth == 0 && !dense && !node_starts.empty();
    if (coarsener != nullptr) {
      int holders = is_finest(depth) ? 0 : fewer_holders(a, level.summary.rows);
      if (dense) holders = a.halo->holders() > 1 ? 1 : 0;
      level.moves = mends_nodes || holders > 0;
      if (level.moves) {
        level.p = relocation(a, mends_nodes ? node_starts : even_starts(*a.halo, holders));
      }
    }
    if (!level.moves) return false;
    level.follow(a);
    if (coarsener != nullptr) coarsener->follow(level.galerkin->restrictor());
    cycle[depth].set_smoothing({});
    a = level.galerkin->coarse();
    if (mends_nodes) {
      a = Blocking(a.nodes, block_size, a.halo)(a.as_matrix());
      Block& modes = settings.near_nullspace;
      if (modes.buffer) modes = relocated(level.galerkin->restrictor(), modes);
    }
    clock.lap("gathering");
    return true;
  }

  static void coarsen(Level& level, Coarsener& coarsener, const BlockMatrix& a, double radius) {
    std::optional<Coarsened> made = coarsener.next(a, level.scaling, radius);
    if (!made) return;
    level.summary.method = name_of(made->method);
    level.wide = made->wide;
    level.p = std::move(made->p);
    level.galerkin.emplace(std::move(made->galerkin));
  }

  /// Scales the level under `depth`, whose matrix is `coarse`, and the transfers between the two.
  void link(std::size_t depth, const BlockMatrix& coarse, Dtype dtype) {
    const Level& upper = levels[depth];
    Scaling& lower = levels[depth + 1].scaling;
    if (is_finest(depth + 1)) {
      lower.measure_finest(coarse);
    } else {
      lower.measure_coarse(coarse, upper.galerkin->restrictor(), upper.scaling, rounding);
    }
    cycle[depth].p.load(upper.p, Role::prolongator, upper.scaling, lower, dtype);
    cycle[depth].r.load(upper.galerkin->restrictor(), Role::restrictor, lower, upper.scaling,
                        dtype);
    if (!refreshable) shed(depth);
  }

  /// A second smoothing step costs a small level only a launch. On a large level it must save a
  /// fifth of the iterations, and does not if interpolation or coarser levels limit convergence.
  int steps_for(std::size_t depth) const {
    const Hierarchy::Level& level = levels[depth].summary;
    if (!settings.hermitian || level.nnz < 2'000'000 || !levels[depth].p || levels[depth].wide)
      return 2;
    if (level.method == name_of(Coarsening::classical)) return 1;
    return is_finest(depth) && (level.block_size > 1 || level.nnz <= 8 * level.rows) ? 1 : 2;
  }

  /// With one mode, smoothed aggregation's corrections fall short, and more so with each level
  /// below. The factors multiply, so only three levels get one: the cycle then still converges by
  /// itself.
  double correction_for(std::size_t depth) const {
    const auto above = std::count_if(levels.begin(), levels.begin() + static_cast<Index>(depth),
                                     [](const Level& upper) { return !upper.moves; });
    const bool aggregated = levels[depth].summary.method == name_of(Coarsening::aggregation);
    return settings.hermitian && aggregated && levels[depth].p.scalar() && above < 3 ? 1.2 : 1;
  }

  /// Unless a refresh is expected, keep its work space only if that is small, or adds little to the
  /// matrix.
  bool is_cheap_to_keep(const Galerkin& galerkin, const Matrix& finest) const {
    constexpr Index trifling_bytes = Index{64} << 20;
    const Index extra = sum_over(settings.halo, galerkin.bytes());
    const Index matrix =
        sum_over(settings.halo, finest.nnz()) * (size_of(widened(finest.dtype)) + 4);
    return extra <= std::max(3 * matrix / 4, trifling_bytes);
  }

  void shed(std::size_t depth) {
    if (depth == 0) blocking.shed();
    levels[depth].galerkin.reset();
    levels[depth].scaling.shed();
    for (CycleMatrix* matrix : {&cycle[depth].p, &cycle[depth].r}) matrix->shed();
    cycle[depth].a.shed(!settings.hermitian && !settings.complex_symmetric && !settings.halo);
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
      adjoint->separate_gains();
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

  /// A rank without rows still takes part.
  bool idle(Index rows) const { return rows == 0 && !settings.halo; }

  Cycle::Gate gate(bool of_adjoint = false) const {
    const auto* scale = levels.front().scaling.scale.as<double>();
    const std::optional<Weights>& weights = balance.weights();
    const void* phases = levels.front().scaling.phases.as();
    // The adjoint of a complex symmetric cycle is its conjugate.
    const bool conjugated = of_adjoint && settings.complex_symmetric;
    if (!weights) return {scale, nullptr, nullptr, phases, conjugated};
    const auto* left = weights->left.as<double>();
    const auto* right = weights->right.as<double>();
    return {scale, of_adjoint ? right : left, of_adjoint ? left : right, phases, conjugated};
  }

  AmgSettings settings;
  Device device;
  int block_size;
  /// Unless it is empty, some node lies on two ranks, and the first level moves to this division.
  std::vector<Index> node_starts;
  Blocking blocking;
  Balance balance;
  Reducer reducer;
  kernels::Rounding rounding{};
  Buffer dropped_counter = Buffer::of<int>(device, 1);
  Index dropped_modes = 0;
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
  if (state_->idle(a.rows())) return;
  Coarsener coarsener(state_->settings, state_->clock);
  state_->build(a, &coarsener);
  state_->settings.near_nullspace = state_->settings.coordinates = {};
}

Multigrid::~Multigrid() = default;

bool Multigrid::refresh(const Matrix& a) {
  State& self = *state_;
  if (self.idle(a.rows())) return true;
  self.clock.restart();
  if (self.refreshable) {
    const bool had_weights = self.balance.weights().has_value();
    self.build(a, nullptr);
    return self.balance.weights().has_value() == had_weights;
  }
  self.refreshable = true;
  self.rebuild_cycle(a);
  return false;
}

bool Multigrid::may_promote() const {
  return state_->settings.may_promote && !state_->settings.double_precision;
}

bool Multigrid::promote(const Matrix& a) {
  if (state_->settings.double_precision || state_->idle(a.rows())) return false;
  state_->settings.double_precision = true;
  state_->clock.restart();
  state_->rebuild_cycle(a);
  return true;
}

Hierarchy Multigrid::describe() const {
  const State& self = *state_;
  Hierarchy result;
  result.bytes = self.blocking.bytes() + self.balance.bytes();
  for (std::size_t depth = 0; depth < self.levels.size(); ++depth) {
    const Level& level = self.levels[depth];
    result.bytes += self.bytes(depth);
    if (level.moves) continue;
    result.levels.push_back(level.summary);
    const Hierarchy::Level& finest = result.levels.front();
    result.operator_complexity +=
        double(level.summary.nnz) / double(std::max<Index>(finest.nnz, 1));
    result.grid_complexity += double(level.summary.rows) / double(finest.rows);
  }
  result.bytes = sum_over(self.settings.halo, result.bytes);
  result.smoother = self.smoother() == Smoother::chebyshev ? "chebyshev" : "l1_jacobi";
  result.precision = self.settings.double_precision ? "double" : "single";
  result.stages = self.clock.stages();
  return result;
}

Index Multigrid::dropped_modes() const { return state_->dropped_modes; }

void Multigrid::reserve(int columns) {
  state_->cycle.reserve(columns);
  if (state_->adjoint) state_->adjoint->reserve(columns);
}

void Multigrid::calibrate(ConstView r) {
  const State& self = *state_;
  if (self.idle(r.rows)) return;
  self.cycle.calibrate(self.gate(), r, self.reducer);
  if (self.adjoint) self.adjoint->calibrate(self.gate(true), r, self.reducer);
}

void Multigrid::apply(ConstView r, View z) { precondition(r, z, r, nullptr, {}); }

void Multigrid::prepare_adjoint() {
  if (!state_->settings.complex_symmetric) state_->load_adjoint();
}

void Multigrid::apply_adjoint(ConstView r, View z) {
  const State& self = *state_;
  if (self.idle(r.rows)) return;
  const Cycle& cycle = self.settings.complex_symmetric ? self.cycle : self.adjoint.value();
  cycle.run(self.gate(true), r, z, r, nullptr, {});
}

void Multigrid::precondition(ConstView r, View z, ConstView q, kernels::CgDots* dots,
                             const Reducer& reducer) {
  if (!state_->idle(r.rows)) state_->cycle.run(state_->gate(), r, z, q, dots, reducer);
}

}  // namespace sparsa::detail
