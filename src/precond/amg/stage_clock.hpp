// Where a set-up's time goes.
#pragma once

#include <algorithm>
#include <chrono>
#include <sparsa/hierarchy.hpp>

namespace sparsa::detail {

class StageClock {
 public:
  void restart() {
    stages_.clear();
    last_ = std::chrono::steady_clock::now();
  }

  /// Books the time since the last call to this stage. It does not wait for a GPU, so a stage's
  /// last kernels may count for the next.
  void lap(const char* name) {
    auto stage = std::ranges::find(stages_, name, &Hierarchy::Stage::name);
    if (stage == stages_.end()) stage = stages_.insert(stage, {name, 0});
    const auto now = std::chrono::steady_clock::now();
    stage->seconds += std::chrono::duration<double>(now - last_).count();
    last_ = now;
  }

  const std::vector<Hierarchy::Stage>& stages() const { return stages_; }

 private:
  std::chrono::steady_clock::time_point last_;
  std::vector<Hierarchy::Stage> stages_;
};

}  // namespace sparsa::detail
