// The user's own text within an error message.
#pragma once

#include <string>
#include <string_view>

namespace sparsa::detail {

/// In quotes, short, and in printable ASCII.
inline std::string shown(std::string_view text) {
  constexpr std::size_t longest = 48;
  std::string result = "\"";
  for (const unsigned char byte : text.substr(0, longest)) {
    if (byte >= ' ' && byte <= '~') {
      result += static_cast<char>(byte);
    } else {
      constexpr std::string_view digits = "0123456789abcdef";
      result += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
    }
  }
  return result + (text.size() > longest ? "...\"" : "\"");
}

}  // namespace sparsa::detail
