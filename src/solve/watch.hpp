// What may end a solve from outside: the caller's callback, and the time limit.
#pragma once

#include <chrono>
#include <sparsa/solver.hpp>

namespace sparsa::detail {

/// One for each solve. Once it has a reason to end, that stays.
class Watch {
 public:
  /// The callback, which may be empty, outlives this.
  Watch(const std::function<bool(const Progress&)>& progress, std::optional<double> time_limit,
        Observer observer = nullptr)
      : progress_(progress), time_limit_(time_limit), observer_(std::move(observer)) {}

  const Observer& observer() const { return observer_; }

  void tell(const Progress& now) {
    if (reason_ == nullptr && progress_ && !progress_(now)) reason_ = "cancelled";
  }

  /// "cancelled", "time_limit", or null to go on.
  const char* reason_to_end() {
    if (reason_ == nullptr && time_limit_ && seconds() >= *time_limit_) reason_ = "time_limit";
    return reason_;
  }

  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  const std::function<bool(const Progress&)>& progress_;
  std::optional<double> time_limit_;
  Observer observer_;
  Clock::time_point start_ = Clock::now();
  const char* reason_ = nullptr;
};

}  // namespace sparsa::detail
