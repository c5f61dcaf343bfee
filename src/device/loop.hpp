// Repeating one iteration's launches without a round trip to the host.
#pragma once

#include <functional>
#include <memory>
#include <sparsa/device.hpp>

namespace sparsa::detail {

/// A GPU records the iteration as a graph and replays it; the CPU loops.
class Loop {
 public:
  /// `running` is an int on the device; once it is 0, iterations do nothing. `iteration` launches
  /// the same work each time. If it is `recordable` it neither allocates nor waits, and `stride`
  /// iterations go into one graph.
  Loop(Device device, const int* running, std::function<void()> iteration, bool capturable,
       int stride);

  /// Queues `count` iterations, rounded up to a whole stride.
  void run(int count);

 private:
  void capture();

  Device device_;
  const int* running_;
  std::function<void()> iteration_;
  bool captured_;
  int stride_;
  std::shared_ptr<void> graph_;
};

}  // namespace sparsa::detail
