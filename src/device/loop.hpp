// Repeating one iteration's launches without a round trip to the host.
#pragma once

#include <functional>
#include <memory>
#include <sparsa/device.hpp>
#include <vector>

namespace sparsa::detail {

/// Runs work of the host's, such as a message. While this thread captures a Loop it does not run
/// yet: the graph ends there, and each replay runs a copy of the work before the next graph.
void between_graphs(std::function<void()> work);

/// A GPU captures the iteration as a graph and replays it; the CPU loops.
class Loop {
 public:
  /// `running` is an int on the device; once it is 0, iterations do nothing. `iteration` launches
  /// the same work each time, and `stride` of them go into one graph.
  Loop(Device device, const int* running, std::function<void()> iteration, int stride);

  /// Queues `count` iterations, rounded up to a whole stride. One that is `capturable` neither
  /// allocates nor waits, except in `between_graphs`; if it calls that, its stride is 1.
  void run(int count, bool capturable);
  /// For an iteration whose addresses have changed.
  void discard_graph() { parts_.clear(); }

 private:
  friend void between_graphs(std::function<void()> work);

  /// A graph, and what the host does after it, if anything.
  struct Part {
    std::shared_ptr<void> graph;
    std::function<void()> then;
  };

  void capture();
  void end_part(std::function<void()> then);

  Device device_;
  const int* running_;
  std::function<void()> iteration_;
  int stride_;
  std::vector<Part> parts_;
  std::uint64_t context_ = 0;
};

}  // namespace sparsa::detail
