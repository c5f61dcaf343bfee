#include "core/object_lock.hpp"

#include <pthread.h>

#include <chrono>
#include <thread>

#include "core/message.hpp"

namespace sparsa::detail {
namespace {

std::atomic<std::uint64_t> threads_numbered = 0;
std::atomic<int> open_changes = 0;

// Written only in a new child, while it has one thread.
std::uint64_t numbered_before_fork = 0;
std::uint64_t forking_thread = 0;
/// Threads up to this number may have been lost within a ValueChange.
std::uint64_t lost_within_change = 0;

std::uint64_t own_number() {
  thread_local const std::uint64_t number = ++threads_numbered;
  return number;
}

bool stayed_behind(std::uint64_t thread) {
  return thread != 0 && thread <= numbered_before_fork && thread != forking_thread;
}

/// The wait is bounded, as another library's fork handler may hold a lock that a change needs.
void wait_for_changes() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  while (open_changes > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
}

void note_lost_threads() {
  forking_thread = own_number();
  numbered_before_fork = threads_numbered;
  if (open_changes.exchange(0) > 0) lost_within_change = numbered_before_fork;
}

[[maybe_unused]] const int watching_locks =
    pthread_atfork(wait_for_changes, nullptr, note_lost_threads);

}  // namespace

void ObjectLock::lock() {
  const std::uint64_t me = own_number();
  std::uint64_t seen = holder_;
  if (seen == me) {
    if (reentry_ == Reentry::refused)
      fail("an object cannot be used from within a call of its own");
    ++depth_;
    return;
  }
  do {
    for (; seen != 0 && !stayed_behind(seen); seen = holder_) holder_.wait(seen);
  } while (!holder_.compare_exchange_weak(seen, me));
  if (seen != 0 && lost_holder_ == 0) lost_holder_ = seen;
  depth_ = 1;
}

void ObjectLock::unlock() {
  if (--depth_ > 0) return;
  holder_ = 0;
  holder_.notify_all();
}

bool ObjectLock::is_orphaned() const { return lost_holder_ != 0 || stayed_behind(holder_); }

void ObjectLock::require_whole_values() const {
  if (lost_holder_ > lost_within_change) return;
  fail<Error>("this process was forked while another thread was using this object and values were ",
              "being updated, so it may be half changed: make a new one");
}

ValueChange::ValueChange() { ++open_changes; }
ValueChange::~ValueChange() { --open_changes; }

}  // namespace sparsa::detail
