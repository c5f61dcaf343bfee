// What the solvers of all kinds share of sparsa.h: reports and the progress callback.
#pragma once

#include <sparsa/solver.hpp>

#include "capi/barrier.hpp"

struct sparsa_details {
  sparsa::Report value;
};

namespace sparsa::capi {

/// Gives the caller those of the two that are not null.
SPARSA_API void fill_report(const Report& report, sparsa_report* filled,
                            sparsa_details** details = nullptr);

/// Empty if `callback` is null.
std::function<bool(const Progress&)> calling(sparsa_callback callback, void* context);

}  // namespace sparsa::capi
