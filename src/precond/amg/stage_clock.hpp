// Where a set-up's time goes.
#pragma once

#include <algorithm>
#include <chrono>
#include <sparsa/device.hpp>
#include <sparsa/hierarchy.hpp>

namespace sparsa::detail {

class StageClock {
 public:
  explicit StageClock(Device device) : device_(device) {}

  void restart() {
    stages_.clear();
    device_.synchronize();
    last_ = std::chrono::steady_clock::now();
  }

  /// Waits for the device, and books the time since the last call to this stage.
  void lap(const char* name) {
    device_.synchronize();
    auto stage = std::ranges::find(stages_, name, &Hierarchy::Stage::name);
    if (stage == stages_.end()) stage = stages_.insert(stage, {name, 0});
    const auto now = std::chrono::steady_clock::now();
    stage->seconds += std::chrono::duration<double>(now - last_).count();
    last_ = now;
  }

  const std::vector<Hierarchy::Stage>& stages() const { return stages_; }

 private:
  Device device_;
  std::chrono::steady_clock::time_point last_;
  std::vector<Hierarchy::Stage> stages_;
};

}  // namespace sparsa::detail
