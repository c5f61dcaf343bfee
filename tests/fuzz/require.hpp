// How a fuzz target reports a broken promise.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

namespace fuzz {

inline void require(bool holds, const char* promise, const std::string& detail = "") {
  if (holds) return;
  std::fprintf(stderr, "broken: %s\n%s\n", promise, detail.c_str());
  std::abort();
}

/// One line that any terminal, log or decoder will take.
inline bool is_short_plain_line(std::string_view message) {
  return message.size() < 600 &&
         std::ranges::all_of(message, [](char c) { return c >= ' ' && c <= '~'; });
}

}  // namespace fuzz
