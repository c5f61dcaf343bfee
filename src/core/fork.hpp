// Neither OpenMP's threads nor a CUDA context survive fork().
#pragma once

namespace sparsa::detail {

/// How many forks lie between the process that loaded the library and this one.
int fork_depth();

/// Whether OpenMP's runtime may wait for threads that stayed in a parent process.
bool openmp_was_forked();

}  // namespace sparsa::detail
