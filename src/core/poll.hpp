// How long work is interrupted, and shows its progress. Whoever calls the library may put a
// supervisor on its thread, as the Python binding does. Without one, all this does nothing.
#pragma once

#include <chrono>
#include <sparsa/types.hpp>

namespace sparsa::detail {

/// What a thread is doing, for a progress bar.
struct Activity {
  /// A literal, such as "reading". Null shows nothing.
  const char* name = nullptr;
  /// Bytes or other parts of a known whole, if `total` is positive.
  Index done = 0;
  Index total = 0;
  /// Of an iteration, if `target` is positive: the relative residual, and where it is to end.
  Index iterations = 0;
  double residual = 0;
  double target = 0;
};

struct Supervisor {
  /// Called by `poll`, on the supervised thread. What it throws ends the work, and must not derive
  /// from sparsa::Error, which the library may catch in order to fall back.
  void (*attend)(Supervisor& self) = nullptr;
  /// The time between two such calls, and from the first poll to the first.
  std::chrono::nanoseconds interval{};
  /// Zero until the first poll.
  std::chrono::nanoseconds due{};
  Activity activity{};
};

/// Makes this the calling thread's supervisor, and returns the one before. Either may be null.
SPARSA_API Supervisor* exchange_supervisor(Supervisor* next) noexcept;

bool supervised();

/// Lets the supervisor attend if that is due, and so may throw. It costs a look at a coarse clock.
/// Every launch and `parallel_for` polls, so only a long loop with neither needs to call this.
void poll();

/// For a loop whose steps are too short for even that.
inline void poll_at(Index step) {
  if (step % 4096 == 0) poll();
}

/// Does not wait until it is due: for a system call that a signal has cut short.
void poll_now();

/// Tells the supervisor what is going on from now, and polls.
void announce(const Activity& activity);

/// Holds off the supervisor during its life, for steps that must be taken together or not at all.
class Uninterrupted {
 public:
  Uninterrupted() : held_(exchange_supervisor(nullptr)) {}
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted() { exchange_supervisor(held_); }

 private:
  Supervisor* held_;
};

}  // namespace sparsa::detail
