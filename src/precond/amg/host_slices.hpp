// A cycle's step on slices, with the CPU's vector instructions.
#pragma once

#include "precond/amg/kernels/cycle.hpp"
#include "sparse/spmv/plan.hpp"

namespace sparsa::detail {

/// Slices if they repay the CPU for building them, and else CSR.
LayoutChoice choose_host_slices(const Pattern& pattern);

/// For one or two columns, and a layout that reads no CSR. Unlike a plan's own product, it
/// multiplies x by the zeros that pad a slice. It fuses no multiplication with an addition, so the
/// bits are the same with and without `wide_vectors`.
template <class V>
void step_on_host(const SpmvPlan& plan, const kernels::CycleStep<V>& step, const V* x, int columns,
                  bool wide_vectors = true);

}  // namespace sparsa::detail
