// A vertex separator for each part.
#pragma once

#include <utility>

#include "direct/ordering/device/landmarks.hpp"

namespace sparsa::detail::nested {

/// Takes the better of a multilevel cut and a level set.
class Cutter {
 public:
  explicit Cutter(Landmarks landmarks) : landmarks_(std::move(landmarks)) {}

  /// For each vertex, an int: 0, 1 or `separator`.
  Buffer cut(const Parts& graph);

 private:
  Landmarks landmarks_;
  int depth_ = 0;
  /// While level sets do as well, multilevel cuts are left out for ever more levels at a time.
  int trust_ = 0;
  int levels_to_trust_ = 0;
};

}  // namespace sparsa::detail::nested
