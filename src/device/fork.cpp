#include "device/fork.hpp"

#include <pthread.h>

namespace sparsa::detail {
namespace {

int depth = 0;
[[maybe_unused]] const int watching = pthread_atfork(nullptr, nullptr, [] { ++depth; });

}  // namespace

int fork_depth() { return depth; }

}  // namespace sparsa::detail
