// How many threads a parallel loop should start. OpenMP's threads spin while they wait, so where
// other work has some of the cores, each loop waits a time slice for a thread that is not running,
// and one thread is many times faster than all. No result depends on the number.
#pragma once

#include <chrono>
#include <limits>

namespace sparsa::detail {

/// Shrinks a team that waits for descheduled threads, and periodically tries a larger one.
class TeamSize {
 public:
  using Time = std::chrono::steady_clock::time_point;
  using Duration = std::chrono::nanoseconds;

  /// From 1 to `most`, for a loop that starts now.
  int choose(int most, Time now);
  /// A loop on so many threads has ended, later by `lost` than its busiest thread needed.
  void note(int size, Duration lost, Time now);

 private:
  int limit_ = std::numeric_limits<int>::max();
  /// What the limit was before it last grew, or 0 if it has shrunk since.
  int before_ = 0;
  int step_ = 1;
  Time next_growth_{};
  Duration pause_{};
  /// Recent waiting time, beyond the tolerated share.
  Duration debt_{};
  Time latest_{};
};

}  // namespace sparsa::detail
