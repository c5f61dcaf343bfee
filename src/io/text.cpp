#include "io/text.hpp"

#include <algorithm>
#include <utility>

#include "io/malformed.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace sparsa::detail::io {

std::string_view pop_line(std::string_view& lines) {
  const std::string_view line(lines.begin(), std::ranges::find_if(lines, is_line_end));
  lines.remove_prefix(line.size());
  if (lines.starts_with('\r')) lines.remove_prefix(1);
  if (lines.starts_with('\n')) lines.remove_prefix(1);
  return line;
}

std::optional<std::string_view> Text::next_line() {
  ++line_number_;
  if (!peek().empty()) return pop_line(lines_);
  --line_number_;
  return {};
}

void Text::put_back(std::string_view line) {
  lines_ = std::string_view(line.begin(), lines_.end());
  --line_number_;
}

std::string_view Text::peek() {
  if (lines_.empty()) lines_ = fill(storage_);
  return lines_;
}

std::string_view Text::peek_all() {
  std::string all;
  for (; !peek().empty(); lines_ = {}) all += lines_;
  all_lines_ = std::move(all);
  return lines_ = all_lines_;
}

std::string_view Text::next_block(Buffer& storage) {
  if (lines_for_blocks_ == 0) return {};
  const std::string_view block = lines_.empty() ? fill(storage) : std::exchange(lines_, {});
  if (!lines_for_blocks_) return block;
  std::string_view rest = block;
  for (; !rest.empty() && *lines_for_blocks_ > 0; ++line_number_) {
    const bool plain = is_digit(rest.front());
    const std::string_view line = pop_line(rest);
    *lines_for_blocks_ -= Index{plain || split_words(line).count > 0};
  }
  lines_ = all_lines_ = rest;  // since `storage` is the caller's
  return block.substr(0, block.size() - rest.size());
}

std::string_view Text::fill(Buffer& storage) {
  if (ended_) return {};
  constexpr Index capacity = max_line_bytes + 2;  // the longest line, and its CRLF
  if (!storage) storage = Buffer::of<char>(Device(), capacity + padding);
  char* const text = storage.as<char>();
  auto size = static_cast<Index>(unfinished_line_.copy(text, capacity));
  try {
    while (size < capacity && !ended_ && !fault_) {
      const Index count = source_->read(text + size, capacity - size);
      size += count;
      ended_ = count == 0;
    }
  } catch (const Malformed&) {
    fault_ = std::current_exception();
  }
  unterminated_ = ended_ && size > 0 && !is_line_end(text[size - 1]);
  if (unterminated_) text[size++] = '\n';
  std::fill_n(text + size, padding, '\0');

  Index whole = size;
  if (!ended_ && !fault_ && text[whole - 1] == '\r') --whole;  // its LF may be yet to come
  while (whole > 0 && !is_line_end(text[whole - 1])) --whole;
  if (whole == 0 && fault_) std::rethrow_exception(fault_);
  if (whole == 0 && !ended_) {
    reject("the line is longer than the limit of ", max_line_bytes, " bytes; it starts ",
           shown(std::string_view(text, size)));
  }
  unfinished_line_.assign(text + whole, text + size);
  return {text, static_cast<std::size_t>(whole)};
}

}  // namespace sparsa::detail::io
