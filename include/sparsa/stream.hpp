// Queues of the caller's own work, and marks in them.
//
// Streams run beside one another, but never beside the library's other work on their device: that
// waits for what every stream has been given, and their later work waits for it. Allocating and
// freeing count as such work. So only the host, and one stream against another, need to be ordered.
#pragma once

#include <memory>
#include <sparsa/view.hpp>

namespace sparsa {

class Event;

/// Work that runs in order on one device. On the CPU each call has ended when it returns. Copies
/// of a Stream are the same stream, and its work goes on after the last is destroyed.
class SPARSA_API Stream {
 public:
  explicit Stream(Device device);
  Stream(const Stream&) = default;
  Stream& operator=(const Stream&) = default;
  ~Stream() = default;

  Device device() const { return device_; }
  /// Its cudaStream_t; null on the CPU.
  void* handle() const { return handle_.get(); }

  /// Queues a `sparsa::copy` between views that are on the host or on this device. Pinned memory
  /// belongs to the copy until the stream has passed it; other host memory is free on return.
  /// Only views of one type and without gaps are copied beside other streams.
  void copy(ConstView from, View to) const;
  /// Makes this stream's later work wait for `event`, which may be of another device.
  void wait(const Event& event) const;

  /// Whether all that was queued has ended.
  bool done() const;
  /// Waits until it has.
  void synchronize() const;

 private:
  Device device_;
  std::shared_ptr<void> handle_;
};

/// A mark behind the work that has been queued when it is made. On the CPU it reads a clock.
class SPARSA_API Event {
 public:
  explicit Event(const Stream& stream) : Event(stream.device(), stream.handle()) {}
  /// Behind the library's work there, and so behind that of every Stream.
  explicit Event(Device device) : Event(device, nullptr) {}
  Event(const Event&) = default;
  Event& operator=(const Event&) = default;
  ~Event() = default;

  Device device() const { return device_; }
  /// Its cudaEvent_t; null on the CPU.
  void* handle() const { return handle_.get(); }

  /// Whether the work before it has ended.
  bool done() const;
  /// Waits until it has.
  void synchronize() const;
  /// Waits for both, which are of one device, and returns the time from `start` to this.
  double seconds_since(const Event& start) const;

 private:
  Event(Device device, void* stream);

  Device device_;
  std::shared_ptr<void> handle_;
  std::int64_t host_nanoseconds_ = 0;
};

}  // namespace sparsa
