#include "io/words.hpp"

#include <algorithm>

namespace sparsa::detail::io {
namespace {

constexpr std::string_view no_break_space = "\xc2\xa0";

/// 0x1a ends a DOS text file.
constexpr bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == '\x1a';
}

std::size_t first_blank(std::string_view text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (is_blank(text[i]) || text.substr(i).starts_with(no_break_space)) return i;
  }
  return none;
}

std::string_view without_comment(std::string_view line) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] != '%' && line[i] != '#') continue;
    // Not within a word: 5% and 1.#INF are not 5 and 1.
    if (i == 0 || (i == 1 && line[0] == '"') || is_blank(line[i - 1])) return line.substr(0, i);
  }
  return line;
}

std::string_view unquoted(std::string_view word) {
  const bool in_quotes = word.size() >= 2 && word.front() == '"' && word.back() == '"';
  return in_quotes ? trimmed(word.substr(1, word.size() - 2)) : word;
}

bool only_commas_separate(std::string_view line) {
  if (line.find(',') == none) return false;
  while (!line.empty()) {
    const std::size_t end = std::min(line.find(','), line.size());
    if (first_blank(trimmed(line.substr(0, end))) != none) return false;
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  return true;
}

/// Returns whether commas separate them.
template <class Take>
bool for_words(std::string_view line, const Take& take) {
  line = trimmed(without_comment(trimmed(line)));
  if (line == "\"") return false;  // all that is left of a comment in quotes
  // A spreadsheet fills short rows with empty cells.
  while (line.ends_with(',') || line.ends_with(';'))
    line = trimmed(line.substr(0, line.size() - 1));

  const bool semicolons = line.find(';') != none;
  const bool commas = !semicolons && only_commas_separate(line);
  while (!line.empty()) {
    const bool at_blanks = !semicolons && !commas;
    const std::size_t end = at_blanks ? first_blank(line) : line.find(semicolons ? ';' : ',');
    take(unquoted(trimmed(line.substr(0, end))));
    line = end == none ? "" : trimmed(line.substr(at_blanks ? end : end + 1));
  }
  return commas;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && (is_blank(text.front()) || text.starts_with(no_break_space))) {
    text.remove_prefix(is_blank(text.front()) ? 1 : no_break_space.size());
  }
  while (!text.empty() && (is_blank(text.back()) || text.ends_with(no_break_space))) {
    text.remove_suffix(is_blank(text.back()) ? 1 : no_break_space.size());
  }
  return text;
}

Words split_words(std::string_view line) {
  Words words;
  words.cut_at_commas = for_words(line, [&](std::string_view word) {
    if (words.count < std::ssize(words.word)) words.word[words.count] = word;
    ++words.count;
  });
  return words;
}

void split_all_words(std::string_view line, std::vector<std::string_view>& words) {
  words.clear();
  for_words(line, [&](std::string_view word) { words.push_back(word); });
}

}  // namespace sparsa::detail::io
