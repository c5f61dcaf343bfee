// What solvers and eigensolvers share of sparsa.h: the report and the progress callback.
#pragma once

#include <sparsa/sparsa.h>

#include <sparsa/solver.hpp>

namespace sparsa::capi {

/// Does nothing if `filled` is null.
void fill_report(const Report& report, sparsa_report* filled);

/// Empty if `progress` is null.
std::function<bool(const Progress&)> calling(sparsa_progress progress, void* context);

}  // namespace sparsa::capi
