// The rounds in which nodes decide whether they are to be coarse.
#pragma once

#include "comm/division.hpp"
#include "device/launch.hpp"

namespace sparsa::detail {

class DecisionRounds {
 public:
  DecisionRounds(Device device, HaloPtr halo)
      : halo_(std::move(halo)), unread_(Buffer::of<double>(device, 1)) {}

  /// From 1.
  int number() const { return number_; }
  bool over() const { return over_; }

  /// Ends a round with a kernel that counts the undecided nodes, and leaves the decided alone. A
  /// spare round costs a GPU less than a wait, so there only some counts are read.
  template <class K>
  void settle(Extent extent, const K& kernel) {
    const Device device = unread_.device();
    if (!halo_ && !device.is_cpu() && (number_ < 4 || number_ % 2 == 1)) {
      sweep_into(device, extent, kernel, unread_.as<double>());
    } else {
      over_ = sum_over(halo_, reduce(device, extent, kernel).value[0]) == 0;
    }
    ++number_;
  }

 private:
  HaloPtr halo_;
  Buffer unread_;
  int number_ = 1;
  bool over_ = false;
};

}  // namespace sparsa::detail
