// What may end a solve from outside: the caller's callback, and the time limit.
#pragma once

#include <chrono>
#include <sparsa/solver.hpp>

#include "comm/division.hpp"
#include "core/reason.hpp"

namespace sparsa::detail {

/// One for each solve. Once it has triggered, it stays so.
class StoppingCriteria {
 public:
  /// The callback, which may be empty, outlives this.
  StoppingCriteria(const std::function<bool(const Progress&)>& callback,
                   std::optional<double> time_limit, Observer observer = nullptr,
                   HaloPtr halo = nullptr)
      : callback_(callback),
        time_limit_(time_limit),
        observer_(std::move(observer)),
        halo_(std::move(halo)) {}

  const Observer& observer() const { return observer_; }

  void tell(const Progress& now) {
    if (reason_ == none && callback_ && !callback_(now)) reason_ = cancelled;
  }

  /// `cancelled`, `time_limit`, or `none` to go on. With a halo it is collective.
  Reason interruption() {
    if (reason_ == none && time_limit_ && seconds() >= *time_limit_) reason_ = late;
    reason_ = most_over(halo_, reason_);
    return reason_ == none   ? Reason::none
           : reason_ == late ? Reason::time_limit
                             : Reason::cancelled;
  }

  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  enum : int { none, late, cancelled };

  const std::function<bool(const Progress&)>& callback_;
  std::optional<double> time_limit_;
  Observer observer_;
  HaloPtr halo_;
  Clock::time_point start_ = Clock::now();
  int reason_ = none;
};

}  // namespace sparsa::detail
