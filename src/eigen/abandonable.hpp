// Eigen's dense eigensolvers cannot poll, so a supervised thread hands them to another,
// and polls while it waits.
#pragma once

#include <functional>

namespace sparsa::detail {

/// Runs `work`, which takes about so many elementary steps, under this name in a progress bar. If
/// a poll throws, the work is left to run to its end and is then destroyed. So it must own all that
/// it touches, share it with nothing that outlives the exception, and launch nothing.
void run_abandonably(const char* name, double steps, std::function<void()> work);

}  // namespace sparsa::detail
