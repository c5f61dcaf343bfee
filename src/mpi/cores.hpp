// Ranks that may run on the same cores divide them, or their threads would spin against each other.
#pragma once

#include <sched.h>

#include <span>

namespace sparsa::detail {

using Cores = cpu_set_t;

/// Of the calling thread. Empty if the system does not say.
Cores allowed_cores();

/// Limits the library's threads from now on, unless OMP_NUM_THREADS is set. `all` includes `mine`.
void take_share_of_cores(const Cores& mine, std::span<const Cores> all);

}  // namespace sparsa::detail
