// Why an attempt or a solve ended. Reports give these as words.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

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
  refused,
  /// Too many eigenvalues are equally wanted.
  tie
};

inline constexpr std::array reason_words{
    "",           "tolerance", "precision_limit", "maxiter",    "time_limit",
    "indefinite", "breakdown", "diverged",        "stagnation", "inconsistent",
    "cancelled",  "slow",      "refused",         "tie"};

constexpr const char* word_for(Reason reason) {
  return reason_words.at(static_cast<std::size_t>(reason));
}

/// For the word in a public report.
constexpr Reason reason_named(std::string_view word) {
  return static_cast<Reason>(std::ranges::find(reason_words, word) - reason_words.begin());
}

constexpr bool is_interruption(Reason reason) {
  return reason == Reason::cancelled || reason == Reason::time_limit;
}

}  // namespace sparsa::detail
