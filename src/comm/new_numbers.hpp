// Numbers that each rank gives to some of its items, as the ranks that read them must know them.
#pragma once

#include <optional>

#include "comm/halo.hpp"

namespace sparsa::detail {

/// Each item's new number, or something negative, for the ghosts too.
class NewNumbers {
 public:
  /// Collective. From an int for each own item, under `count`. The halo may be null.
  NewNumbers(const HaloPtr& items, const Buffer& own, Index count);

  const int* data() const { return numbers_.as<int>(); }
  /// An upper bound on the numbers.
  Index known() const { return known_; }
  /// Empty on one device.
  const std::optional<Numbering>& numbering() const { return numbering_; }

 private:
  Buffer numbers_;
  Index known_;
  std::optional<Numbering> numbering_;
};

}  // namespace sparsa::detail
