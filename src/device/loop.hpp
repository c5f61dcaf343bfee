// Repeating one iteration's launches without a round trip to the host.
#pragma once

#include <functional>
#include <memory>
#include <sparsa/device.hpp>

namespace sparsa::detail {

/// A GPU captures the iteration as a graph and replays it; the CPU loops.
class Loop {
 public:
  /// `running` is an int on the device; once it is 0, iterations do nothing. `iteration` launches
  /// the same work each time, and `stride` of them go into one graph.
  Loop(Device device, const int* running, std::function<void()> iteration, int stride);

  /// Queues `count` iterations, rounded up to a whole stride. One that is `capturable` neither
  /// allocates nor waits.
  void run(int count, bool capturable);
  /// For an iteration whose addresses have changed.
  void discard_graph() { graph_.reset(); }

 private:
  void capture();

  Device device_;
  const int* running_;
  std::function<void()> iteration_;
  int stride_;
  std::shared_ptr<void> graph_;
  std::uint64_t context_ = 0;
};

}  // namespace sparsa::detail
