// What a Krylov method is given, and what it provides.
#pragma once

#include <memory>

#include "core/parameter.hpp"
#include "dense/views.hpp"
#include "krylov/kernels/monitor.hpp"
#include "operator/operator.hpp"

namespace sparsa::detail {

/// A x = r, for a block of columns, from x = 0. All of it outlives the method.
struct System {
  Operator& a;
  /// Null for none.
  Operator* preconditioner;
  /// 1, or -1 if the matrix's diagonal is negative.
  double sign;
  /// The right-hand sides, which the method overwrites.
  View r;
  View x;
  kernels::MonitorRef monitor;
  const Reducer& reducer;
  /// Of the method's parameters.
  Settings settings = {};

  Block make_block() const { return {r.device, r.dtype, r.rows, r.cols}; }
};

/// Each step only launches work. Scalars stay on the device, and the monitor there says when each
/// column stops.
class Method {
 public:
  Method() = default;
  Method(const Method&) = delete;
  Method& operator=(const Method&) = delete;
  virtual ~Method() = default;

  virtual void start() = 0;
  /// In its place for a further run of one solve, which may use what the last one learnt of A in
  /// the columns that have iterations.
  virtual void resume() { start(); }
  /// The same launches every time, so that a graph can capture it.
  virtual void iterate() = 0;
  /// Adds the deferred updates to x, or to a copy of it, and changes nothing else.
  virtual void add_owed(View x) const = 0;
  /// Completes x after the last iteration. A cancelled column is still active in the monitor.
  virtual void conclude(View x) { add_owed(x); }
};

}  // namespace sparsa::detail
