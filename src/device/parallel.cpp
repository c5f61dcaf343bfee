#include "device/parallel.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "device/fork.hpp"
#include "device/poll.hpp"

namespace sparsa::detail {
namespace {

thread_local int my_number = 0;
thread_local bool inside = false;

class FirstFailure {
 public:
  void note(Index task) {
    const std::lock_guard lock(mutex_);
    if (!error_ || task < task_) {
      error_ = std::current_exception();
      task_ = task;
    }
  }
  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::mutex mutex_;
  std::exception_ptr error_;
  Index task_ = 0;
};

/// Polls before some tasks: each of a few, which may be long, and one in 16 of many.
class Pacer {
 public:
  explicit Pacer(Index tasks) : stride_(std::clamp<Index>(tasks / 64, 1, 16)) {}
  void step() {
    if (--left_ > 0) return;
    left_ = stride_;
    poll();
  }

 private:
  Index stride_;
  Index left_ = 1;
};

}  // namespace

int thread_count() { return openmp_was_forked() ? 1 : omp_get_max_threads(); }

int thread_number() { return my_number; }

void run_tasks(Index count, Sharing sharing, void (*task)(const void*, Index),
               const void* context) {
  Pacer pacer(count);
  if (count <= 1 || inside || thread_count() == 1) {
    for (Index i = 0; i < count; ++i) {
      pacer.step();
      task(context, i);
    }
    return;
  }
  FirstFailure failure;
  std::atomic<bool> interrupted = false;
#pragma omp parallel firstprivate(pacer)
  {
    const auto attempt = [&](Index i) {
      if (interrupted.load(std::memory_order_relaxed)) return;
      Index culprit = -1;
      try {
        pacer.step();
        culprit = i;
        task(context, i);
      } catch (...) {
        failure.note(culprit);
        if (culprit < 0) interrupted = true;
      }
    };
    my_number = omp_get_thread_num();
    inside = true;
    if (sharing == Sharing::even) {  // NOLINT(bugprone-branch-clone): the schedules differ
#pragma omp for schedule(static) nowait
      for (Index i = 0; i < count; ++i) attempt(i);
    } else {
#pragma omp for schedule(dynamic) nowait
      for (Index i = 0; i < count; ++i) attempt(i);
    }
    inside = false;
    my_number = 0;
  }
  failure.rethrow();
}

}  // namespace sparsa::detail
