#include "device/cpu/parallel.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <limits>
#include <mutex>

#include "core/fork.hpp"
#include "core/poll.hpp"
#include "device/cpu/later_openmp.hpp"
#include "device/cpu/team_size.hpp"
#include "device/cpu/thread_limit.hpp"

namespace sparsa::detail {
namespace {

thread_local int my_number = 0;
thread_local bool inside = false;
std::atomic<int> most_threads = std::numeric_limits<int>::max();

/// OpenMP keeps a team for each thread that starts loops.
thread_local TeamSize team_size;
/// The number of threads adapts to the load only if the user has set no OpenMP wait policy.
const bool team_adapts = std::getenv("OMP_WAIT_POLICY") == nullptr;

/// Finds how much longer a loop takes than its busiest thread needs. A thread's own clock costs a
/// system call, so short loops go without.
class LoopTimer {
 public:
  TeamSize::Time start() const { return start_; }

  /// Each thread calls these two around its work.
  void enter() const {
    if (start_ - stamp.taken > brief / 2) stamp = {start_, thread_time()};
  }
  void leave() {
    if (std::chrono::steady_clock::now() - start_ <= brief) return;
    const TeamSize::Duration own = thread_time() - stamp.thread_time;
    TeamSize::Duration most = busiest_;
    while (own > most && !busiest_.compare_exchange_weak(most, own)) continue;
  }

  TeamSize::Duration lost(TeamSize::Time end) const {
    return std::max(end - start_ - busiest_.load() - brief, TeamSize::Duration{});
  }

 private:
  /// Longer than it takes to wake a thread, and shorter than a time slice.
  static constexpr std::chrono::microseconds brief{300};

  static TeamSize::Duration thread_time() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
  }

  static inline thread_local struct {
    TeamSize::Time taken;
    TeamSize::Duration thread_time;
  } stamp;

  TeamSize::Time start_ = std::chrono::steady_clock::now();
  std::atomic<TeamSize::Duration> busiest_{};
};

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

/// Calls `work(number, size)` on each thread of a team.
template <class Work>
void run_team(int threads, const Work& work) {
  const OpenmpRuntime* const runtime = later_openmp();
  if (runtime == nullptr) {
#pragma omp parallel num_threads(threads)
    work(omp_get_thread_num(), omp_get_num_threads());
    return;
  }
  auto body = [&] { work(runtime->thread_number(), runtime->team_size()); };
  runtime->parallel([](void* erased) { (*static_cast<decltype(body)*>(erased))(); }, &body,
                    static_cast<unsigned>(threads), 0);
}

void run_alone(Index count, void (*task)(const void*, Index), const void* context) {
  Pacer pacer(count);
  for (Index i = 0; i < count; ++i) {
    pacer.step();
    task(context, i);
  }
}

}  // namespace

int thread_count() {
  if (openmp_was_forked()) return 1;
  // A runtime that is found later never raises the thread count: callers size work space by it.
  const OpenmpRuntime* const runtime = later_openmp();
  const int own = std::min(omp_get_max_threads(), most_threads.load(std::memory_order_relaxed));
  return runtime != nullptr ? std::min(own, runtime->max_threads()) : own;
}

void limit_threads(int most) {
  int now = most_threads;
  while (most < now && !most_threads.compare_exchange_weak(now, most)) continue;
}

int thread_number() { return my_number; }

void run_tasks(Index count, Sharing sharing, void (*task)(const void*, Index),
               const void* context) {
  if (count <= 1 || inside || thread_count() == 1) return run_alone(count, task, context);
  // Poll here, since only the calling thread can, and it may be given no task.
  poll();
  find_later_openmp();
  LoopTimer timer;
  const int threads = team_size.choose(thread_count(), timer.start());
  if (threads == 1) return run_alone(count, task, context);
  FirstFailure failure;
  alignas(64) std::atomic<bool> interrupted = false;
  alignas(64) std::atomic<Index> next = 0;
  run_team(threads, [&](int number, int size) {
    timer.enter();
    Pacer pacer(count);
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
    my_number = number;
    inside = true;
    if (sharing == Sharing::even) {
      const Index end = count * (number + 1) / size;
      for (Index i = count * number / size; i < end; ++i) attempt(i);
    } else {
      for (Index i = next++; i < count; i = next++) attempt(i);
    }
    inside = false;
    my_number = 0;
    timer.leave();
  });
  if (team_adapts) {
    const TeamSize::Time end = std::chrono::steady_clock::now();
    team_size.note(threads, timer.lost(end), end);
  }
  failure.rethrow();
}

}  // namespace sparsa::detail
