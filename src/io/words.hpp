// One line of a file, cut into words however its writer separated them.
#pragma once

#include <array>
#include <string_view>
#include <vector>

namespace sparsa::detail::io {

inline constexpr auto none = std::string_view::npos;

struct Words {
  /// The first of them: more than any sound line has.
  std::array<std::string_view, 6> word;
  int count = 0;
  bool cut_at_commas = false;
};

/// Without the blanks at either end, of which a no-break space is one.
std::string_view trimmed(std::string_view text);

/// A blank line or a comment has no words. Commas separate words only where nothing else does, so
/// a decimal comma stays in its word or makes one word too many.
Words split_words(std::string_view line);
/// The same, for lines of any number of words. It replaces what `words` held.
void split_all_words(std::string_view line, std::vector<std::string_view>& words);

}  // namespace sparsa::detail::io
