// What AMGX adds to Matrix Market: a comment that lists properties, and after the entries the
// diagonal, b and x.
#include <algorithm>
#include <cstring>

#include "io/malformed.hpp"
#include "io/market.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace sparsa::detail::io {
namespace {

/// The numbers are of the diagonal's blocks, each row by row.
void append_diagonal(Entries& entries, Index block, std::span<const double> numbers) {
  const Index count = entries.count + entries.rows * block;
  const auto grown = [&](const Buffer& old, Index size) {
    Buffer larger(Device(), count, size);
    if (entries.count > 0) std::memcpy(larger.as(), old.as(), entries.count * size);
    return larger;
  };
  entries.row_indices = grown(entries.row_indices, sizeof(std::int32_t));
  entries.col_indices = grown(entries.col_indices, sizeof(std::int32_t));
  entries.values = grown(entries.values, size_of(entries.dtype));
  const Index parts = is_complex(entries.dtype) ? 2 : 1;
  std::ranges::copy(numbers, entries.values.as<double>() + entries.count * parts);
  for (Index row = 0; row < entries.rows; ++row) {
    for (Index col = row / block * block, end = col + block; col < end; ++col, ++entries.count) {
      entries.row_indices.as<std::int32_t>()[entries.count] = static_cast<std::int32_t>(row);
      entries.col_indices.as<std::int32_t>()[entries.count] = static_cast<std::int32_t>(col);
    }
  }
  entries.line_of = nullptr;
}

}  // namespace

void read_amgx_comment(std::string_view line, MarketHeader& header) {
  std::string comment = lower_case(trimmed(line));
  std::ranges::replace_if(
      comment, [](char c) { return c == ',' || c == ';' || c == '"' || c == '%'; }, ' ');
  std::vector<std::string_view> words;
  split_all_words(comment, words);
  if (words.empty() || (words[0] != "amgx" && words[0] != "nvamg")) return;
  // With one sign it is prose.
  if (line.find("%%") == none) return;
  for (const std::string_view word : words) {
    if (word == "base0") header.base = 0;
    header.amgx.diagonal |= word == "diagonal";
    header.amgx.right_side |= word == "rhs";
    header.amgx.solution |= word == "solution";
    if (!word.empty() && word.size() < 10 && std::ranges::all_of(word, is_digit)) {
      header.amgx.block = parse_integer(word, "block size");
    }
  }
}

void read_amgx_tail(Text& text, const MarketHeader& header, Objects& objects) {
  std::vector<double> all;
  std::vector<std::string_view> words;
  std::vector<bool> only_digits;
  while (const auto line = text.next_line()) {
    split_all_words(*line, words);
    for (const std::string_view word : words) {
      all.push_back(parse_real(word));
      only_digits.push_back(std::ranges::all_of(word, is_digit));
    }
  }
  // The comment outlives the vectors when another program copies the matrix.
  if (all.empty()) return;

  const auto [block, has_diagonal, has_right_side, has_solution] = header.amgx;
  if (has_diagonal && (block == 0 || header.rows != header.cols || header.rows % block != 0)) {
    reject("blocks of ", block, " x ", block, " do not tile the diagonal");
  }
  const Index parts = is_complex(header.dtype) ? 2 : 1;
  const Index diagonal = has_diagonal ? header.rows * block : 0;
  if (diagonal > max_entries) reject("the diagonal is past the limit of 2^40 entries");
  const Index values =
      parts * (diagonal + Index{has_right_side} * header.rows + Index{has_solution} * header.cols);
  // AMGX writes each vector's length before it, and its manual does not.
  const Index lengths = std::ssize(all) - values;
  if (lengths != 0 && lengths != Index{has_right_side} + Index{has_solution}) {
    reject("the AMGX comment calls for ", values, " numbers after the entries, and ", all.size(),
           " follow", lengths < 0 ? ": the file is truncated" : "");
  }
  std::span<const double> rest = all;
  const Index first = parts * diagonal;
  if (lengths == 0 && first + 1 < std::ssize(all) && only_digits[first] &&
      !only_digits[first + 1] && all[first] == static_cast<double>(header.rows)) {
    reject("the first vector starts with its length, and then values are missing: the file is ",
           "truncated; if that number is a value, write it with a point");
  }
  const auto next = [&](Index count) {
    return std::exchange(rest, rest.subspan(count)).first(count);
  };
  if (has_diagonal) append_diagonal(objects.front().entries, block, next(parts * diagonal));
  const auto add = [&](std::string name, Object::Kind kind, Index rows) {
    if (lengths > 0 && next(1).front() != static_cast<double>(rows)) {
      reject("the length of ", name, " is not stated as ", rows, "; is the file truncated?");
    }
    objects.push_back(
        array_object(std::move(name), kind, rows, 1, header.dtype, next(parts * rows)));
  };
  if (has_right_side) add("b", Object::Kind::vector, header.rows);
  if (has_solution) add("x", Object::Kind::solution, header.cols);
}

}  // namespace sparsa::detail::io
