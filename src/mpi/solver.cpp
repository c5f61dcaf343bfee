// The public mpi::Solver: the checks that ranks agree, and an engine that they share.
#include <sparsa/distributed.hpp>

#include "core/message.hpp"
#include "core/stopwatch.hpp"
#include "mpi/divided_matrix.hpp"
#include "solve/engine.hpp"
#include "solve/options.hpp"
#include "solve/value_map.hpp"

namespace sparsa::mpi {
namespace {

using detail::fail;
using detail::join;

std::string text_of(const Dense* array) {
  return array != nullptr ? join(array->cols(), " columns of ", name_of(array->dtype())) : "unset";
}

std::string text_of(const std::optional<Dense>& array) {
  return text_of(array ? &*array : nullptr);
}

std::string text_of(const Csr* matrix) {
  return matrix != nullptr ? join("a matrix of ", matrix->cols(), " columns") : "unset";
}

std::string text_of(const Node::Value& value) {
  if (const auto* word = std::get_if<std::string>(&value)) return *word;
  if (const auto* matrix = std::get_if<Csr>(&value)) return text_of(matrix);
  return text_of(std::get<std::shared_ptr<const Dense>>(value).get());
}

void check_across_ranks(detail::Channel& channel, const SolverOptions& options) {
  const detail::ReadOptions read(options);
  std::string tree;
  for (const auto& [key, value] : read.tree.entries()) {
    if (std::holds_alternative<LinearOperator>(value)) {
      fail("across ranks the preconditioner is a name or a tree of names, not an operator");
    }
    tree += join(key.empty() ? "" : join(' ', key, '='), text_of(value));
  }
  const auto require_same = [&](std::string_view name, const std::string& text) {
    detail::require_same(channel, join("the option ", name), text);
  };
  require_same("preconditioner", tree.empty() ? "auto" : tree);
  for (const auto& option : detail::solver_options()) {
    // Each rank has its own device and clock.
    const detail::Parameter* parameter = option.parameter;
    if (parameter == &detail::device_parameter || parameter == &detail::time_limit_parameter)
      continue;
    const Dense* array = parameter == &detail::nullspace_parameter
                             ? std::get_if<Dense>(&options.nullspace)
                             : nullptr;
    require_same(parameter->name, option.text(options).value_or(text_of(array)));
  }
  require_same("near_nullspace", text_of(options.near_nullspace));
  require_same("coordinates", text_of(options.coordinates));
  require_same("fields", options.fields ? "given" : "unset");
  require_same("gradient", text_of(options.gradient ? &*options.gradient : nullptr));
}

Device device_for(const Matrix& a, const std::string& name) {
  const Device named = a.ranks().device(name);
  const bool any_gpu = !named.is_cpu() && name.find(':') == name.npos;
  const bool is_one =
      name == "auto" ? !a.device().is_cpu() : a.device().backend() == named.backend();
  return any_gpu && is_one ? a.device() : named;
}

Vector room_for_answer(const Solver& solver, const Vector& b) {
  Vector x;
  try {
    x = Vector::empty(b.size(), solver.dtype(), b.device());
  } catch (...) {
    // The other ranks are inside the solve, so the failure must be reported collectively.
    solver.ranks().together([] { throw; });
  }
  return x;
}

}  // namespace

struct Solver::State {
  State(const Ranks& ranks, detail::DividedMatrix a, SolverOptions options)
      : ranks(ranks), a(std::move(a)), options(std::move(options)) {}

  /// Runs a collective call, of this description.
  void call(const std::string& what, const std::function<void()>& work) {
    ranks.together([&] {
      if (busy) fail("a solver cannot be used from its own progress callback");
      busy = true;
      const std::unique_ptr<bool, void (*)(bool*)> reset(&busy, [](bool* on) { *on = false; });
      detail::require_same(a.channel(), "the call", what);
      if (detail::most_over(a.halo, in_doubt)) engine.reset();
      in_doubt = false;
      work();
    });
  }

  /// From here on, a failure may leave the ranks' engines in different states.
  detail::Engine& use_engine() {
    in_doubt = true;
    if (engine) return *engine;
    // A lone rank takes the very path of sparsa::Solver.
    const detail::HaloPtr halo = ranks.size() > 1 ? a.halo : nullptr;
    return engine.emplace(a.rows, options, detail::reducer_of(halo), std::nullopt, halo);
  }

  Ranks ranks;
  /// With the latest values that all ranks took.
  detail::DividedMatrix a;
  SolverOptions options;
  std::optional<detail::Engine> engine;
  /// If it is so on any rank, all make their engines anew.
  bool in_doubt = false;
  bool busy = false;
  Report report;
};

Solver::Solver(const Matrix& a, const SolverOptions& options) {
  a.ranks().together([&] {
    const detail::Stopwatch watch;
    detail::Channel& channel = a.data_->channel();
    detail::require_same(channel, "the call", "to make a solver");
    check_across_ranks(channel, options);
    const Device device = device_for(a, options.device);
    detail::require_one_kind(channel, device);
    state_ = std::make_unique<State>(a.ranks(), a.data_->on(device), options);
    state_->use_engine().describe(state_->report);
    state_->report.device = device.name();
    state_->report.setup_seconds = watch.seconds(device);
  });
  state_->in_doubt = false;
}

Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

inline Solver::State& Solver::state() const {
  if (!state_) fail("this solver was moved from");
  return *state_;
}

Report Solver::solve_into(ConstView b, View x, std::optional<ConstView> x0) {
  State& self = state();
  Report report = self.report;
  std::optional<Dense> best;
  self.call(join("to solve ", b.cols, " columns ", x0 ? "from x0" : "from zero"), [&] {
    detail::check_solve(b, x, x0, rows(), dtype());
    // A barrier, so that no rank starts a set-up if another has rejected its arguments.
    detail::sum_over(self.a.halo, 0);
    const detail::Stopwatch watch;
    detail::Engine& engine = self.use_engine();
    engine.describe(report, engine.solve(b, x, x0, Op::none, true));
    report.solve_seconds = watch.seconds(device());
    if (report.converged) return;
    best = Dense::empty(x.rows, x.cols, x.dtype, b.device);
    detail::copy_unchecked(x, *best);
  });
  self.in_doubt = false;
  self.report = report;
  if (best) throw ConvergenceError(report, std::move(*best));
  return report;
}

Vector Solver::solve(const Vector& b) {
  Vector x = room_for_answer(*this, b);
  solve_into(b, x);
  return x;
}

Vector Solver::solve(const Vector& b, const Vector& x0) {
  Vector x = room_for_answer(*this, b);
  solve_into(b, x, x0.view());
  return x;
}

void Solver::update(ConstView values) {
  State& self = state();
  Report report = self.report;
  detail::Matrix next;
  self.call("to update", [&] {
    const detail::Stopwatch watch;
    next = self.a.with_values(values);
    detail::sum_over(self.a.halo, 0);
    detail::Engine& engine = self.use_engine();
    engine.update(next.value_view());
    engine.describe(report);
    report.setup_seconds = watch.seconds(device());
  });
  self.in_doubt = false;
  self.a.rows = std::move(next);
  self.report = std::move(report);
}

Report Solver::report() const { return state().report; }
const Ranks& Solver::ranks() const { return state().ranks; }
Index Solver::rows() const { return state().a.rows.rows(); }
Dtype Solver::dtype() const { return state().a.rows.dtype; }
Device Solver::device() const { return state().a.rows.device(); }

}  // namespace sparsa::mpi
