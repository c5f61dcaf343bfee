// Lines of entries. A tight loop takes those that are plainly written and sound, and leaves any
// other to a tolerant parser, which is also the one to say what is wrong.
#include <charconv>
#include <cmath>

#include "io/malformed.hpp"
#include "io/market.hpp"
#include "io/plain_numbers.hpp"
#include "io/words.hpp"

namespace sparsa::detail::io {
namespace {

// These need no check for the block's end, since its last line has a line end.

const char* skip_blanks(const char* next) {
  while (*next == ' ' || *next == '\t') ++next;
  return next;
}

bool ends_word(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }

[[gnu::always_inline]] inline bool take_index(const char*& next, Index size, std::uint64_t base,
                                              std::int32_t& index) {
  next = skip_blanks(next);
  std::uint64_t value = 0;
  const Index digits = take_digits(next, value);
  index = static_cast<std::int32_t>(value - base);
  return digits > 0 && digits <= 18 && value - base < static_cast<std::uint64_t>(size) &&
         ends_word(*next);
}

[[gnu::always_inline]] inline bool take_real(const char*& next, const char* end, double& value) {
  const char* const start = next = skip_blanks(next);
  if (take_decimal(next, value)) return ends_word(*next);
  const auto [stop, error] = std::from_chars(start, end, value);
  next = stop;
  return error == std::errc() && ends_word(*next) && !std::isnan(value);
}

bool take_line_end(const char*& next) {
  next = skip_blanks(next);
  if (!is_line_end(*next)) return false;
  next += next[0] == '\r' && next[1] == '\n' ? 2 : 1;
  return true;
}

std::string layout_of(const MarketHeader& header) {
  constexpr std::array<std::string_view, 3> indices{"", "row ", "row column "};
  constexpr std::array<std::string_view, 3> numbers{"", "value", "real imaginary"};
  return std::string(trimmed(join(indices.at(header.indices), numbers.at(header.numbers))));
}

}  // namespace

template <int indices, int numbers>
const char* MarketBlock::parse_plain_lines(const char* next, const char* end) {
  auto* const rows = row_indices.as<std::int32_t>();
  auto* const cols = col_indices.as<std::int32_t>();
  auto* const parts = values.as<double>();
  const Index row_count = header_.rows;
  const Index col_count = header_.cols;
  const auto base = static_cast<std::uint64_t>(header_.base);
  Index k = count;
  for (const char* at = next; next != end; next = at, ++k) {
    if (indices >= 1 && !take_index(at, row_count, base, rows[k])) break;
    if (indices == 1) cols[k] = 0;
    if (indices == 2 && !take_index(at, col_count, base, cols[k])) break;
    if (numbers == 0) parts[k] = 1;
    if (numbers >= 1 && !take_real(at, end, parts[numbers * k])) break;
    if (numbers == 2 && !take_real(at, end, parts[numbers * k + 1])) break;
    if (!take_line_end(at)) break;
  }
  lines += k - count;
  count = k;
  return next;
}

bool MarketBlock::parse_any_line(std::string_view line) {
  const Words words = split_words(line);
  if (words.count == 0) return false;
  const int indices = header_.indices;
  if (words.count != indices + header_.numbers) {
    const bool extra = words.count > indices + header_.numbers;
    const bool comma = line.find(',') != std::string_view::npos && (extra || !words.cut_at_commas);
    reject("expected \"", layout_of(header_), "\", found ", shown(trimmed(line)),
           comma   ? "; a decimal comma must be written as a point"
           : extra ? ", which has too many numbers"
                   : ", which has too few numbers; is the file truncated?");
  }
  if (indices >= 1) {
    row_indices.as<std::int32_t>()[count] =
        parse_index(words.word[0], "row", header_.rows, header_.base);
    col_indices.as<std::int32_t>()[count] =
        indices == 2 ? parse_index(words.word[1], "column", header_.cols, header_.base) : 0;
  }
  double* const parts = values.as<double>() + count * std::max(header_.numbers, 1);
  parts[0] = 1;
  for (int i = 0; i < header_.numbers; ++i) parts[i] = parse_real(words.word[indices + i]);
  return true;
}

void MarketBlock::parse(std::string_view block) {
  count = lines = 0;
  runs.assign(1, {0, 0});
  // Each word takes a character and a separator. One more is for a line that turns out bad.
  const Index most = std::ssize(block) / (Index{2} * (header_.indices + header_.numbers)) + 1;
  if (most > capacity_) {
    const Index capacity = most + most / 8;
    row_indices = Buffer::of<std::int32_t>(Device(), header_.indices > 0 ? capacity : 0);
    col_indices = Buffer::of<std::int32_t>(Device(), header_.indices > 0 ? capacity : 0);
    values = Buffer(Device(), capacity, size_of(header_.dtype));
    capacity_ = capacity;
  }

  using Self = MarketBlock;
  using Loop = const char* (Self::*)(const char*, const char*);
  static constexpr std::array<std::array<Loop, 3>, 3> loops{
      {{nullptr, &Self::parse_plain_lines<0, 1>, &Self::parse_plain_lines<0, 2>},
       {&Self::parse_plain_lines<1, 0>, &Self::parse_plain_lines<1, 1>,
        &Self::parse_plain_lines<1, 2>},
       {&Self::parse_plain_lines<2, 0>, &Self::parse_plain_lines<2, 1>,
        &Self::parse_plain_lines<2, 2>}}};
  const Loop plain_lines = loops.at(header_.indices).at(header_.numbers);

  while (true) {
    const char* const start = block.data();
    block.remove_prefix((this->*plain_lines)(start, start + block.size()) - start);
    if (block.empty()) return;
    const bool is_entry = parse_any_line(pop_line(block));
    ++lines;
    if (is_entry) {
      ++count;
    } else if (runs.back().entry == count) {
      runs.back().line = lines;
    } else {
      runs.push_back({count, lines});
    }
  }
}

}  // namespace sparsa::detail::io
