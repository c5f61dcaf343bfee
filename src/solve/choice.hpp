// The rules that pick a method and a preconditioner.
#pragma once

#include "solve/wishes.hpp"

namespace sparsa::detail {

struct Choice {
  std::string method;
  std::string preconditioner;
  bool operator==(const Choice&) const = default;
};

/// Resolves "auto". Throws ValueError, with the reason, for a stated choice that `a` does not suit.
Choice choose(const Wishes& wishes, MatrixView a, const Traits& traits);

}  // namespace sparsa::detail
