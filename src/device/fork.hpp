// Neither OpenMP's threads nor a CUDA context survive fork().
#pragma once

namespace sparsa::detail {

/// How many forks lie between the process that loaded the library and this one.
int fork_depth();

inline bool in_forked_child() { return fork_depth() > 0; }

}  // namespace sparsa::detail
