#include "core/poll.hpp"

#include <ctime>
#include <utility>

namespace sparsa::detail {
namespace {

thread_local Supervisor* current = nullptr;

/// Right to a few milliseconds, and several times cheaper than steady_clock.
std::chrono::nanoseconds coarse_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

Supervisor* exchange_supervisor(Supervisor* next) noexcept { return std::exchange(current, next); }

bool supervised() { return current != nullptr; }

void poll() {
  Supervisor* supervisor = current;
  if (supervisor == nullptr) return;
  const auto now = coarse_now();
  if (supervisor->due.count() == 0) supervisor->due = now + supervisor->interval;
  if (now >= supervisor->due) poll_now();
}

void poll_now() {
  Supervisor* supervisor = current;
  if (supervisor == nullptr) return;
  const Uninterrupted meanwhile;
  supervisor->attend(*supervisor);
  supervisor->due = coarse_now() + supervisor->interval;
}

void announce(const Activity& activity) {
  if (current != nullptr) current->activity = activity;
  poll();
}

}  // namespace sparsa::detail
