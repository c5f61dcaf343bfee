#include "io/fortran.hpp"

#include <algorithm>
#include <charconv>

#include "io/malformed.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace sparsa::detail::io {
namespace {

constexpr std::string_view blanks = " \t";

std::optional<Index> take_number(std::string_view& text) {
  std::int16_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return {};
  text.remove_prefix(end - text.data());
  return number;
}

}  // namespace

std::vector<std::string_view> find_formats(std::string_view line) {
  std::vector<std::string_view> formats;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '(' && depth++ == 0) start = i;
    if (line[i] == ')' && --depth == 0) formats.push_back(line.substr(start, i + 1 - start));
  }
  return formats;
}

FortranFormat parse_format(std::string_view format) {
  std::string text = lower_case(format);
  std::erase_if(text, [](char c) { return blanks.find(c) != none; });
  std::string_view rest = text;
  FortranFormat result;
  Index gap = 0;
  while (!rest.empty() && result.per_line <= max_line_bytes) {
    const std::optional<Index> number = take_number(rest);
    const char letter = rest.front();  // a format ends in a parenthesis, so there is one
    rest.remove_prefix(1);
    if (letter == 'p') {
      result.scale = number.value_or(0);
    } else if (number.value_or(1) < 1) {
      break;
    } else if (letter == 'x' && result.per_line > 1) {
      gap += number.value_or(1);
    } else if (letter == '(' || letter == ',') {
      result.per_line *= number.value_or(1);
    } else if (std::string_view("iedfg").find(letter) != none) {
      result.per_line *= number.value_or(1);
      if (rest.starts_with('s') || rest.starts_with('n')) rest.remove_prefix(1);
      const Index width = take_number(rest).value_or(0);
      result.width = gap + width;
      if (width > 0 && rest.find_first_not_of("0123456789.e)") == none) return result;
      break;
    } else {
      break;
    }
  }
  reject("the Fortran format ", shown(format), " is not one repeated field, as in (16I5) or ",
         "(1P,4E20.12)");
}

void FortranFields::cut_next_line() {
  std::string_view line;
  while (trimmed(line).empty()) {
    const auto next = text_.next_line();
    if (!next) {
      reject("the file ends after ", taken_, " of its ", count_, " ", role_, ": it is truncated");
    }
    line = next->substr(0, next->find_last_not_of(blanks) + 1);
  }
  const Index wanted = std::min(format_.per_line, count_ - taken_);
  next_field_ = 0;

  // Not every writer keeps to the width that it states, so blanks decide where they can.
  fields_.clear();
  bool plausible = true;
  for (std::size_t at = line.find_first_not_of(blanks); at != none;) {
    const std::size_t end = line.find_first_of(blanks, at);
    const std::string_view word = fields_.emplace_back(line.substr(at, end - at));
    plausible = plausible && !word.ends_with('E') && !word.ends_with('D');  // as in "1.0E 00"
    at = line.find_first_not_of(blanks, end);
  }
  if (plausible && std::ssize(fields_) == wanted) return;

  // SciPy's fields are one narrower than it states.
  const bool narrower = format_.width > 8 && std::ssize(line) == wanted * (format_.width - 1);
  const Index width = format_.width - Index{narrower};
  fields_.clear();
  for (Index i = 0; i < wanted; ++i) {
    const std::string_view field = line.substr(std::min(i * width, std::ssize(line)), width);
    if (trimmed(field).empty() || std::ssize(field) < width) {
      reject("expected ", wanted, " ", role_, " of width ", width, ", but field ", i + 1,
             " is blank or cut short");
    }
    fields_.push_back(field);
  }
}

std::string_view FortranFields::next() {
  if (next_field_ == fields_.size()) cut_next_line();
  ++taken_;
  word_ = trimmed(fields_[next_field_++]);
  // Old compilers write a blank for the plus sign of an exponent.
  const std::size_t letter = word_.find_first_of("ED");
  if (letter != none && word_[letter + 1] == ' ') word_[letter + 1] = '+';
  return word_;
}

double FortranFields::next_real() {
  const std::string_view word = next();
  const bool unscaled = format_.scale == 0 || word.find_first_not_of("0123456789.", 1) != none;
  return unscaled ? parse_real(word) : parse_real(join(word, "e", -format_.scale));
}

}  // namespace sparsa::detail::io
