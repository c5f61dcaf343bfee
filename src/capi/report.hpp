// What the solvers of all kinds share of sparsa.h: reports and the progress callback.
#pragma once

#include <sparsa/solver.hpp>

#include "capi/barrier.hpp"

namespace sparsa::capi {

template <class Struct>
void fill_outcome(const Outcome& outcome, Struct& filled) {
  filled.converged = outcome.converged ? 1 : 0;
  filled.iterations = outcome.iterations;
  filled.residual = outcome.residual;
  copy_text(outcome.reason, filled.reason);
}

/// Does nothing if `filled` is null.
void fill_report(const Report& report, sparsa_report* filled);

/// Empty if `progress` is null.
std::function<bool(const Progress&)> calling(sparsa_progress progress, void* context);

}  // namespace sparsa::capi
