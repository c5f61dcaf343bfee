// A parallel loop that can be interrupted in the middle of its tasks.
#pragma once

#include <algorithm>
#include <atomic>
#include <optional>
#include <thread>

#include "core/poll.hpp"
#include "device/cpu/parallel.hpp"

namespace sparsa::detail {

/// As `parallel_for`, for tasks that poll. Once one has thrown, the others end at their next poll.
template <class Task>
void run_long_tasks(Index count, const Task& task) {
  struct Cancelled {};
  struct Follower : Supervisor {
    explicit Follower(const std::atomic<bool>& flag)
        : failed(flag), outer(exchange_supervisor(this)) {
      attend = [](Supervisor& self) {
        if (static_cast<Follower&>(self).failed) throw Cancelled();
      };
    }
    ~Follower() { exchange_supervisor(outer); }

    const std::atomic<bool>& failed;
    Supervisor* outer;
  };

  std::atomic<bool> failed = false;
  std::atomic<Index> next = 0, done = 0;
  const auto work = [&](Index thread) {
    std::optional<Follower> follower;
    if (thread > 0) follower.emplace(failed);
    try {
      for (Index i = next++; i < count && !failed; i = next++, ++done) task(i);
      // Only the calling thread hears of an interruption, so it stays to listen.
      while (thread == 0 && supervised() && done < count && !failed) {
        poll();
        std::this_thread::sleep_for(std::chrono::microseconds(20));
      }
    } catch (const Cancelled&) {
      return;
    } catch (...) {
      failed = true;
      throw;
    }
  };
  parallel_for(std::min<Index>(count, thread_count()), work, Sharing::even);
}

}  // namespace sparsa::detail
