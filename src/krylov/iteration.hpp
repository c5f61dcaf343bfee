// Runs a method until each column stops, returning to the host only now and then.
#pragma once

#include <functional>
#include <vector>

#include "device/loop.hpp"
#include "krylov/method.hpp"
#include "operator/loans.hpp"

namespace sparsa::detail {

/// One column's progress, which carries over from one run to the next.
struct ColumnRun {
  /// `running` for a column that is to take part; afterwards, why it stopped.
  kernels::Stop stop = kernels::Stop::idle;
  Index iterations = 0;
  Index limit = 0;
  /// The residual's norm at the start, and the norm to reach.
  double start = 0;
  double target = 0;
  /// The norm after each iteration.
  std::vector<double> history;
  /// It stalls after so many iterations that do not halve the norm; 0 for never.
  Index patience = 0;
};

using MethodFactory = std::function<std::unique_ptr<Method>(const System&)>;

struct IterationSetup {
  MethodFactory make_method;
  Operator& a;
  Operator* preconditioner;
  double sign;
  const Reducer& reducer;
  Settings settings = {};
  /// Whether each batch is one iteration.
  bool stepwise = false;
  /// Those in the preconditioner, or null.
  Loans* loans = nullptr;
};

class Iteration {
 public:
  /// For packed blocks r and x, as System describes them.
  Iteration(const IterationSetup& setup, View r, View x);

  /// `keep_going` is asked between batches of iterations; false cancels the columns still running.
  void run(std::vector<ColumnRun>& columns, const std::function<bool()>& keep_going);
  /// Between batches: writes the iterate to a packed block.
  void peek(View x) const;

 private:
  struct State;
  State* state() const { return state_.as<State>(); }
  void send(const State& host) const;
  void receive(State& host) const;
  void queue(int iterations);
  bool may_capture(const Operator& part) const {
    return in_parts_ ? part.capturable_in_parts() : part.capturable();
  }

  Device device_;
  int columns_;
  Operator* preconditioner_;
  View r_;
  View x_;
  bool stepwise_;
  int stride_;
  Buffer state_;
  std::unique_ptr<Method> method_;
  Loop loop_;
  /// Whether it runs across ranks.
  bool in_parts_;
  /// Whether a graph could hold all but the preconditioner.
  bool capturable_;
  Loans* loans_;
  std::uint64_t loans_generation_ = 0;
};

}  // namespace sparsa::detail
