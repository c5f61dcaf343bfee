// The CPU's threads. This is the library's only door to OpenMP, so that a forked child, where the
// OpenMP runtime would hang, can run everything on one thread.
#pragma once

#include <sparsa/types.hpp>

namespace sparsa::detail {

/// The most threads that `parallel_for` uses. It takes fewer while other work has the cores.
int thread_count();

/// The calling thread's number inside a `parallel_for`, below `thread_count()`; 0 outside one.
int thread_number();

/// `even` gives each thread one run of consecutive tasks; `on_demand` suits tasks of unequal cost.
enum class Sharing { even, on_demand };

void run_tasks(Index count, Sharing sharing, void (*task)(const void*, Index), const void* context);

/// Calls task(i) for each i below `count`. If tasks throw, the exception of the lowest i is
/// rethrown once all have ended.
template <class Task>
void parallel_for(Index count, const Task& task, Sharing sharing = Sharing::on_demand) {
  run_tasks(
      count, sharing, [](const void* self, Index i) { (*static_cast<const Task*>(self))(i); },
      &task);
}

}  // namespace sparsa::detail
