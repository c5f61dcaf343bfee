#include "krylov/iteration.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

namespace sparsa::detail {

using kernels::ColumnProgress;
using kernels::Stop;

/// Mirrored on the host and the device; only the columns in use are copied.
struct Iteration::State {
  int running;
  ColumnProgress columns[kernels::max_columns];

  static Index bytes(int count) {
    return static_cast<Index>(offsetof(State, columns) + count * sizeof(ColumnProgress));
  }
};

namespace {

/// Past this growth of the residual, rounding errors rule out convergence.
constexpr double hopeless_growth = 1e20;

/// Cheap iterations are captured several to a graph, to spread the cost of launching one.
int stride_for(const Operator* preconditioner) {
  return preconditioner == nullptr || preconditioner->diagonal() != nullptr ? 8 : 1;
}

/// What the running columns still need at most, at their recent rates. Even an idle iteration
/// launches all of its threads.
Index iterations_left(const std::vector<ColumnRun>& columns) {
  constexpr Index window = 4;
  constexpr double unknown = ColumnProgress::history_length;
  double most = 0;
  for (const ColumnRun& run : columns) {
    if (run.stop != Stop::running) continue;
    double needed = unknown;
    if (std::ssize(run.history) > window) {
      const double now = run.history.back();
      const double gain = std::log(run.history.end()[-1 - window] / now);
      if (gain > 0) needed = window * std::log(now / run.target) / gain;
    }
    most = std::max(most, needed < unknown ? needed : unknown);
  }
  return std::llround(most);
}

}  // namespace

Iteration::Iteration(const IterationSetup& setup, View r, View x)
    : device_(r.device),
      columns_(static_cast<int>(r.cols)),
      preconditioner_(setup.preconditioner),
      r_(r),
      x_(x),
      stepwise_(setup.stepwise),
      stride_(stepwise_ || setup.reducer.hook ? 1 : stride_for(setup.preconditioner)),
      state_(Buffer::of<State>(device_, 1)),
      method_(setup.make_method({setup.a,
                                 setup.preconditioner,
                                 setup.sign,
                                 r,
                                 x,
                                 {&state()->running, state()->columns},
                                 setup.reducer,
                                 setup.settings})),
      loop_(
          device_, &state()->running, [method = method_.get()] { method->iterate(); }, stride_),
      in_parts_(static_cast<bool>(setup.reducer.hook)),
      capturable_(may_capture(setup.a)),
      loans_(setup.loans) {
  setup.a.reserve(columns_);
  if (setup.preconditioner != nullptr) setup.preconditioner->reserve(columns_);
}

void Iteration::send(const State& host) const {
  copy_bytes(state(), device_, &host, Device(), State::bytes(columns_));
}

void Iteration::receive(State& host) const {
  copy_bytes(&host, Device(), state(), device_, State::bytes(columns_));
}

void Iteration::queue(int iterations) {
  const auto capturable = [&] {
    return capturable_ && (preconditioner_ == nullptr || may_capture(*preconditioner_));
  };
  if (capturable_ && !device_.is_cpu() && loans_ != nullptr && !loans_->empty()) {
    const Loans::Lease lease(*loans_, columns_);
    if (std::exchange(loans_generation_, lease.generation()) != lease.generation()) {
      loop_.discard_graph();
    }
    if (capturable()) return loop_.run(iterations, true);
  }
  loop_.run(iterations, capturable());
}

void Iteration::run(std::vector<ColumnRun>& columns, const std::function<bool()>& keep_going) {
  State host{};
  for (int c = 0; c < columns_; ++c) {
    const ColumnRun& run = columns[c];
    const double ceiling = hopeless_growth * run.start;
    host.columns[c] = {.stop = run.stop,
                       .iterations = run.iterations,
                       .limit = run.limit,
                       .target = run.target * run.target,
                       .ceiling = ceiling * ceiling,
                       .patience = run.patience,
                       .marked = run.iterations,
                       // Progress counts from the first iteration, which may raise the residual.
                       .mark = INFINITY,
                       .history = {}};
    host.running += run.stop == Stop::running ? 1 : 0;
  }
  send(host);
  if (preconditioner_ != nullptr) preconditioner_->calibrate(r_);
  const bool further = std::ranges::any_of(columns, &ColumnRun::iterations);
  further ? method_->resume() : method_->start();

  for (Index queued = 0; host.running > 0;) {
    // Batches grow with the solve, so both the waits and the idle iterations at the end are few.
    const Index most = stepwise_ ? 1 : ColumnProgress::history_length / stride_;
    const Index wanted = std::min(std::max<Index>(queued / 2, 1), iterations_left(columns));
    const Index strides = std::clamp<Index>(wanted / stride_, 1, most);
    queue(static_cast<int>(strides * stride_));
    queued += strides * stride_;
    receive(host);
    for (int c = 0; c < columns_; ++c) {
      ColumnRun& run = columns[c];
      for (; run.iterations < host.columns[c].iterations; ++run.iterations) {
        const Index slot = run.iterations % ColumnProgress::history_length;
        run.history.push_back(std::sqrt(host.columns[c].history[slot]));
      }
    }
    if (host.running > 0 && !keep_going()) break;
  }

  for (int c = 0; c < columns_; ++c) {
    const Stop stop = host.columns[c].stop;
    columns[c].stop = stop == Stop::running ? Stop::cancelled : stop;
  }
  method_->conclude(x_);
}

void Iteration::peek(View x) const {
  copy_unchecked(x_, x);
  method_->add_owed(x);
}

}  // namespace sparsa::detail
