// The public Solver: checks on arguments, the choice of device, the lock and the clock.
#include <sparsa/solver.hpp>

#include "core/message.hpp"
#include "core/object_lock.hpp"
#include "core/stopwatch.hpp"
#include "device/context.hpp"
#include "operator/given_operator.hpp"
#include "solve/engine.hpp"
#include "solve/options.hpp"
#include "solve/select/placement.hpp"
#include "solve/value_map.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa {

using namespace detail;

struct Solver::State final : Lender {
  State(const Csr& a, const SolverOptions& options, const Stopwatch& watch,
        std::optional<LinearOperator> product = std::nullopt)
      : engine(std::make_unique<Engine>(matrix_of(a), options, Reducer(), std::move(product))),
        value_map(a),
        takes_steps(options.maxiter && engine->resolved().method != nullptr &&
                    !options.time_limit && !options.callback) {
    if (a.device().is_cpu()) kept_options = options;
    engine->describe(report);
    report.device = a.device().name();
    report.setup_seconds = watch.seconds(a.device());
  }

  ~State() override {
    if (mutex.is_orphaned()) abandon(engine, report);
  }

  /// Rebuilds the solver in a forked child, if another thread was using it at the fork.
  void renew() {
    const Device device = value_map.pattern().device;
    device.synchronize();  // which throws for a GPU
    const std::optional<LinearOperator>& product = engine->resolved().product;
    auto fresh = std::make_unique<Engine>(engine->matrix(), kept_options, Reducer(), product);
    fresh->observe(observer);
    if (!product) std::construct_at(&value_map, value_map.matrix(engine->matrix().value_view()));
    abandon(engine, report);
    engine = std::move(fresh);
    solving = false;
    engine->describe(report);
    report.device = device.name();
  }

  std::unique_lock<ObjectLock> look() {
    return mutex.enter([&] { renew(); });
  }

  /// As `look`, but not from within a solve.
  std::unique_lock<ObjectLock> enter() {
    std::unique_lock lock = look();
    if (solving) fail("a solver cannot be used from its own progress callback or operator");
    turns.take(value_map.pattern().device);
    return lock;
  }

  void lock() override {
    enter().release();
    solving = true;
  }
  void unlock() override {
    solving = false;
    mutex.unlock();
  }
  Operator& lend(int columns, bool adjoint) override { return engine->lend(columns, adjoint); }
  std::uint64_t generation() const override { return engine->generation(); }

  Report solve(ConstView b, View x, std::optional<ConstView> x0, Op op, bool in_sequence) {
    const std::lock_guard<Lender> lock(*this);
    const Stopwatch watch;
    engine->describe(report, engine->solve(b, x, x0, op, in_sequence));
    report.solve_seconds = watch.seconds(value_map.pattern().device);
    return report;
  }

  /// As another solver's preconditioner, for which an unconverged answer is no error.
  void precondition(ConstView b, View x, bool adjoint) {
    if (!takes_steps) {
      solve(b, x, std::nullopt, adjoint ? Op::adjoint : Op::none, false);
      return;
    }
    const std::lock_guard<Lender> lock(*this);
    for (Index first = 0; first < b.cols && b.rows > 0; first += kernels::max_columns) {
      const Index width = std::min<Index>(kernels::max_columns, b.cols - first);
      const Block panel = packed_copy(b.columns(first, width));
      const Block answer(x.device, x.dtype, x.rows, width);
      Operator& steps = lend(static_cast<int>(width), adjoint);
      steps.calibrate(panel);
      steps.apply(panel, answer);
      copy_unchecked(answer, x.columns(first, width));
    }
  }

  template <class Values>
  void update(const Values& values) {
    const auto lock = enter();
    if (engine->resolved().product) fail("a solver of an operator has no values to update");
    const Stopwatch watch;
    engine->update(value_map.stored(values));
    unless_memory_lacks([&] { engine->describe(report); });
    report.setup_seconds = watch.seconds(value_map.pattern().device);
  }

  std::unique_ptr<Engine> engine;
  ValueMap value_map;
  /// Whether as a node it is a fixed number of steps, and not a whole solve.
  bool takes_steps;
  Report report;
  /// For `renew`.
  SolverOptions kept_options;
  Observer observer;
  ObjectLock mutex{ObjectLock::Reentry::allowed};
  Turns turns;
  bool solving = false;
};

Solver::Solver(const Csr& a, const SolverOptions& options) {
  check_options(options);
  check_square(a);
  const Device device = device_for_solve(a.nnz(), a.device(), device_asked(options));
  const Stopwatch watch;
  state_ = std::make_shared<State>(a.to(device), options, watch);
}

Solver::Solver(const LinearOperator& a, const SolverOptions& options) {
  check_options(options);
  if (options.device != "auto" && Device(options.device) != a.device()) {
    fail("device is ", options.device, " but the operator is on ", a.device().name());
  }
  const Stopwatch watch;
  state_ = std::make_shared<State>(make_csr(stand_in_for(a)), options, watch, a);
}

Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

inline Solver::State& Solver::state() const {
  if (!state_) fail("this solver was moved from");
  return *state_;
}

Report Solver::solve_into(ConstView b, View x, std::optional<ConstView> x0, Op op) {
  State& self = state();
  check_solve(b, x, x0, rows(), dtype());
  if (caller_captures(device())) {
    const std::lock_guard<Lender> lock(self);
    self.engine->queue(b, x, x0, op, self.report);
    Report queued;
    self.engine->describe(queued);
    queued.reason = "captured";
    queued.message = "captured in a CUDA graph, whose replays give NaN where they do not converge";
    return queued;
  }

  Report report = self.solve(b, x, x0, op, true);
  if (report.converged) return report;
  Dense best = Dense::empty(x.rows, x.cols, x.dtype, b.device);
  copy_unchecked(x, best);
  throw ConvergenceError(std::move(report), std::move(best));
}

LinearOperator Solver::as_operator() const {
  const auto product = [&](bool adjoint) {
    return [self = state_, adjoint](ConstView b, View x) { self->precondition(b, x, adjoint); };
  };
  LinearOperator plain(rows(), rows(), dtype(), device(), product(false), product(true));
  const auto lock = state().look();
  const ResolvedOptions& resolved = state().engine->resolved();
  const bool lends = state().takes_steps && !resolved.product && !resolved.has_operators();
  return lends ? Lender::as_operator(state_, std::move(plain)) : plain;
}

Vector Solver::solve(const Vector& b, Op op) {
  Vector x = Vector::empty(b.size(), dtype(), b.device());
  solve_into(b, x, std::nullopt, op);
  return x;
}

Vector Solver::solve(const Vector& b, const Vector& x0, Op op) {
  Vector x = Vector::empty(b.size(), dtype(), b.device());
  solve_into(b, x, x0.view(), op);
  return x;
}

Dense Solver::solve(const Dense& b, Op op) {
  Dense x = Dense::empty(b.rows(), b.cols(), dtype(), b.device(), b.layout());
  solve_into(b, x, std::nullopt, op);
  return x;
}

Dense Solver::solve(const Dense& b, const Dense& x0, Op op) {
  Dense x = Dense::empty(b.rows(), b.cols(), dtype(), b.device(), b.layout());
  solve_into(b, x, x0.view(), op);
  return x;
}

void Solver::update(ConstView values) { state().update(values); }
void Solver::update(const Csr& a) { state().update(a); }

void Solver::observe(Observer observer) {
  const auto lock = state().enter();
  state().engine->observe(observer);
  const ValueChange change;
  state().observer.swap(observer);
}

Report Solver::report() const {
  const auto lock = state().look();
  return state().report;
}

Csr Solver::matrix() const {
  State& self = state();
  const auto lock = self.look();
  if (self.engine->resolved().product) fail("a solver of an operator has no matrix");
  return self.value_map.matrix(self.engine->matrix().value_view());
}

Index Solver::rows() const { return state().value_map.pattern().rows; }
Dtype Solver::dtype() const { return state().value_map.dtype(); }
Device Solver::device() const { return state().value_map.pattern().device; }

Vector solve(const Csr& a, const Vector& b, const SolverOptions& options) {
  const auto* named = std::get_if<std::string>(&options.preconditioner);
  const bool unstated = options.device == "auto" && options.method == "auto" && named != nullptr &&
                        *named == "auto" && options.tree.entries().empty();
  if (!unstated || !a.device().is_cpu() || !b.device().is_cpu() || !one_solve_stays(a.nnz(), 1)) {
    return Solver(a, options).solve(b);
  }
  SolverOptions on_host = options;
  on_host.device = "cpu";
  return Solver(a, on_host).solve(b);
}

Vector solve(const LinearOperator& a, const Vector& b, const SolverOptions& options) {
  return Solver(a, options).solve(b);
}

}  // namespace sparsa
