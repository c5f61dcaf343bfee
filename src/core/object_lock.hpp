// The lock of an object that threads share. A forked child has only the thread that forked, so a
// lock that another held is orphaned there, and what it guards may be half changed.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

namespace sparsa::detail {

class ObjectLock {
 public:
  enum class Reentry { refused, allowed };
  constexpr explicit ObjectLock(Reentry reentry = Reentry::refused) : reentry_(reentry) {}

  /// Takes over one that is orphaned. Throws ValueError for a refused reentry.
  void lock();
  void unlock();

  /// Locks, and if it was orphaned first calls `renew`, which makes the object anew from its
  /// values. Throws Error if those may be half changed.
  template <class Renew>
  std::unique_lock<ObjectLock> enter(const Renew& renew) {
    std::unique_lock held(*this);
    if (lost_holder_ != 0) {
      require_whole_values();
      renew();
      lost_holder_ = 0;
    }
    return held;
  }

  /// For the object's destructor.
  bool is_orphaned() const;

 private:
  void require_whole_values() const;

  /// Threads are numbered from 1.
  std::atomic<std::uint64_t> holder_ = 0;
  std::uint64_t lost_holder_ = 0;
  int depth_ = 0;
  Reentry reentry_;
};

/// Spans the change of the values that an object would be made anew from. A fork waits for its
/// end, so it must be short, and must not poll or call the caller's code.
class ValueChange {
 public:
  ValueChange();
  ValueChange(const ValueChange&) = delete;
  ValueChange& operator=(const ValueChange&) = delete;
  ~ValueChange();
};

/// Makes empty objects in the place of ones that may be half changed, which are never destroyed.
template <class... T>
void abandon(T&... orphans) {
  (std::construct_at(&orphans), ...);
}

}  // namespace sparsa::detail
