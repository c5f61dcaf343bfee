// What a Krylov method is given, and what it provides.
#pragma once

#include <memory>

#include "dense/views.hpp"
#include "krylov/kernels/monitor.hpp"
#include "operator/operator.hpp"

namespace sparsa::detail {

inline constexpr Index default_restart = 30;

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
  /// The steps in a cycle of GMRES, which takes no more than there are rows.
  Index restart = default_restart;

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
  /// The same launches every time, so that it can be recorded.
  virtual void iterate() = 0;
  /// Adds to x, or to a copy of it, the steps that it is owed, and changes nothing else.
  virtual void add_owed(View x) const = 0;
  /// Completes x after the last iteration. A cancelled column is still active in the monitor.
  virtual void conclude(View x) { add_owed(x); }
};

std::unique_ptr<Method> make_cg(const System& system);
std::unique_ptr<Method> make_bicgstab(const System& system);
/// Keeps restart + 2 blocks, and twice as many if the preconditioner is not diagonal. It has
/// `stalled` when cycles gain nothing, and a `breakdown` is a singular A M.
std::unique_ptr<Method> make_gmres(const System& system);
/// For a Hermitian matrix. The preconditioner is Hermitian and definite, of either sign, or any
/// diagonal, whose magnitudes are taken: `indefinite` says that it is not. A `breakdown` is an
/// exhausted Krylov space, or a residual in the null space.
std::unique_ptr<Method> make_minres(const System& system);

}  // namespace sparsa::detail
