// Why an attempt or a solve ended. Reports give these as words.
#pragma once

#include <array>
#include <cstdint>

namespace sparsa::detail {

enum class Reason : std::uint8_t {
  /// It has not ended.
  none,
  tolerance,
  precision_limit,
  maxiter,
  time_limit,
  indefinite,
  breakdown,
  diverged,
  stagnation,
  inconsistent,
  cancelled,
  /// It was left for a cheaper candidate.
  slow,
  /// It could not be set up.
  refused
};

constexpr const char* word_for(Reason reason) {
  constexpr std::array words{"",           "tolerance",    "precision_limit", "maxiter",
                             "time_limit", "indefinite",   "breakdown",       "diverged",
                             "stagnation", "inconsistent", "cancelled",       "slow",
                             "refused"};
  return words.at(static_cast<std::size_t>(reason));
}

constexpr bool is_interruption(Reason reason) {
  return reason == Reason::cancelled || reason == Reason::time_limit;
}

}  // namespace sparsa::detail
