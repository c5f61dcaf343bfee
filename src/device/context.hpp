// What the library needs to know of execution contexts.
#pragma once

#include <cstdint>
#include <functional>
#include <sparsa/context.hpp>

namespace sparsa::detail {

/// Names the context in which the calling thread works on a device; 0 for none.
std::uint64_t context_number(Device device);

/// Whether the caller is capturing the thread's work there as a graph.
bool caller_captures(Device device);

/// Makes the thread's later work on a device wait for all that is queued there, in any context,
/// unless it is in context `last_user` and that is no default one. With none open it does nothing.
void follow_other_contexts(Device device, std::uint64_t last_user) noexcept;

/// For a value that is made once and then read in any context. Its user holds a lock.
class SharedAcrossContexts {
 public:
  SharedAcrossContexts() = default;
  SharedAcrossContexts(const SharedAcrossContexts&) = delete;
  SharedAcrossContexts& operator=(const SharedAcrossContexts&) = delete;
  /// It must end before the value does. If others have read that, it follows their work.
  ~SharedAcrossContexts();

  /// Waits for the thread's work, if another context could otherwise read the value too soon.
  void publish();
  void note_reader();

 private:
  std::uint64_t maker_ = 0;
  bool shared_ = false;
};

/// For an object whose work space threads take turns at. Its lock orders only the host.
class Turns {
 public:
  void take(Device device);

 private:
  std::uint64_t last_ = 0;
};

/// Runs a caller's function, which expects the library's work on the default stream.
void on_default_stream(Device device, const std::function<void()>& work);

/// While it lives, the thread's kernels do nothing if the device's int at `running` is 0.
class LaunchGate {
 public:
  LaunchGate(Device gpu, const int* running);
  LaunchGate(const LaunchGate&) = delete;
  LaunchGate& operator=(const LaunchGate&) = delete;
  ~LaunchGate() { gate_(nullptr); }

 private:
  void (*gate_)(const int*);
};

}  // namespace sparsa::detail
