#include "io/fortran.hpp"

#include <algorithm>

#include "io/malformed.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace sparsa::detail::io {
namespace {

constexpr std::string_view blanks = " \t";
/// A number may go on after a blank that follows one of these, as in "1.0E 00" or "1.0E+ 1".
constexpr std::string_view unfinished = "EDed+-";
/// On punched cards, a sequence number follows this column.
constexpr Index card_columns = 72;

std::string_view columns_of(std::string_view line, Index start, Index end) {
  return start < std::min(end, std::ssize(line)) ? line.substr(start, end - start) : "";
}

bool is_blank(std::string_view text) { return text.find_first_not_of(blanks) == none; }

/// Whether each field is blank or one word at its right end, with only a card's number besides.
bool keeps_to_columns(std::string_view line, std::span<const FortranField> places) {
  Index end = 0;
  for (const FortranField& place : places) {
    if (!is_blank(columns_of(line, end, place.start))) return false;
    end = place.start + place.width;
    const std::string_view field = columns_of(line, place.start, end);
    const std::size_t first = field.find_first_not_of(blanks);
    if (first == none) continue;
    if (std::ssize(field) < place.width || field.find_first_of(blanks, first) != none) return false;
  }
  const bool is_card = end <= card_columns && line.size() == 80;
  return is_blank(columns_of(line, end, is_card ? card_columns : std::ssize(line)));
}

}  // namespace

void FortranFields::begin(const FortranFormat& format, Index count, std::string_view role) {
  format_ = &format;
  count_ = count;
  role_ = role;
  taken_ = 0;
  next_record_ = 0;
  next_field_ = fields_.size();
  if (format.spaced) blank_lines_ = BlankLines::spacing;
}

void FortranFields::begin_values(const FortranFormat& format, Index count, Index lines_after) {
  begin(format, count, "values");
  lines_after_ = lines_after;
}

void FortranFields::begin_right_sides(const FortranFormat& format, Index count) {
  begin(format, count, "values of right-hand sides");
  in_lines_after_ = true;
  if (blank_lines_ == BlankLines::undecided) blank_lines_ = BlankLines::spacing;
}

/// Called at the first blank line. Blank lines stand for zero values if reading them so leaves
/// exactly the number of lines that the header states.
bool FortranFields::blank_lines_hold_values() {
  std::string_view lines = text_.peek_all();
  Index left = count_ - taken_;
  for (std::size_t record = next_record_;; record = format_->after(record)) {
    left -= std::ssize(format_->records[record]);
    if (left <= 0) break;
    if (lines.empty()) return false;
    pop_line(lines);
  }
  Index filled = 0;
  while (!lines.empty()) filled += Index{!trimmed(pop_line(lines)).empty()};
  return filled == lines_after_;
}

std::string_view FortranFields::next_line() {
  while (const auto line = text_.next_line()) {
    if (!trimmed(*line).empty()) return *line;
    // An empty last line is not read as zeros: the file was more likely truncated in an editor.
    if (line->empty() && text_.peek().empty()) break;
    if (blank_lines_ == BlankLines::undecided) {
      const bool zeros = lines_after_ && blank_lines_hold_values();
      blank_lines_ = zeros ? BlankLines::zeros : BlankLines::spacing;
    }
    if (blank_lines_ == BlankLines::zeros) return "";
  }
  reject("the file ends after ", taken_, " of its ", count_, " ", role_, ": it is truncated");
}

void FortranFields::cut_next_line() {
  const std::string_view line = next_line();
  if (in_lines_after_ && lines_after_) --*lines_after_;
  const Places record = format_->records[next_record_];
  next_record_ = format_->after(next_record_);
  places_ = record.first(std::min(std::ssize(record), count_ - taken_));
  next_field_ = 0;
  // Some writers ignore the stated field width, so split at blanks where that is possible.
  if (keeps_to_columns(line, places_) || !cut_into_words(line, places_)) {
    cut_by_columns(line, places_);
  }
}

bool FortranFields::cut_into_words(std::string_view line, Places places) {
  fields_.clear();
  for (std::size_t at = line.find_first_not_of(blanks); at != none;) {
    const std::size_t end = line.find_first_of(blanks, at);
    if (unfinished.find(fields_.emplace_back(line.substr(at, end - at)).back()) != none) {
      return false;
    }
    at = line.find_first_not_of(blanks, end);
  }
  return fields_.size() == places.size();
}

void FortranFields::cut_by_columns(std::string_view line, Places places) {
  // SciPy's fields are one narrower than it states.
  const Index end = places.back().start + places.back().width;
  const auto length = static_cast<Index>(line.find_last_not_of(blanks) + 1);
  const bool narrower = places.front().width > 8 && length == end - std::ssize(places) &&
                        !places.back().may_end_blank && !keeps_to_columns(line, places);
  fields_.clear();
  Index free_from = 0;
  for (const FortranField& place : places) {
    Index start = place.start - (narrower ? std::ssize(fields_) : 0);
    Index width = place.width - Index{narrower};
    // Some writers let a sign or a digit spill into the columns that the format skips.
    for (; start > free_from && start < length && line[start] != ' '; --start, ++width) {
      if (line[start - 1] != '-' && !is_digit(line[start - 1])) break;
    }
    free_from = start + width;
    const std::string_view field = fields_.emplace_back(columns_of(line, start, start + width));
    const bool blank = is_blank(field);
    const bool whole = std::ssize(field) == width;
    const bool may_be_short = (blank || place.may_end_blank) && !text_.ended_within_line();
    if ((blank && !lines_after_) || !(whole || may_be_short)) {
      reject("expected ", places.size(), " ", role_, " of width ", width, ", but field ",
             fields_.size(), " is blank or cut short");
    }
    if (first_short_line_ == 0 && blank && start >= length) first_short_line_ = text_.line_number();
  }
}

std::string_view FortranFields::next() {
  if (next_field_ == fields_.size()) cut_next_line();
  ++taken_;
  word_ = trimmed(fields_[next_field_++]);
  for (std::size_t at = word_.find(' '); at != none; at = word_.find(' ', at)) {
    if (at == 0 || unfinished.find(word_[at - 1]) == none) break;
    word_.erase(at, 1);
  }
  return word_;
}

double FortranFields::next_real() {
  const std::string_view word = next();
  if (word.empty()) return 0;
  const int scale = places_[next_field_ - 1].scale;
  const bool unscaled = scale == 0 || word.find_first_not_of("0123456789.", 1) != none;
  return unscaled ? parse_real(word) : parse_real(join(word, "e", -scale));
}

void FortranFields::finish() {
  Index filled = 0;
  while (const auto line = text_.next_line()) filled += Index{!trimmed(*line).empty()};
  // The file has fewer fields on a line than its format states, so the missing ones were not zeros.
  if (first_short_line_ > 0 && filled > std::max<Index>(lines_after_.value_or(0), 0)) {
    reject_line(first_short_line_, "this line has fewer values than its format, and the file goes ",
                "on past the last value");
  }
}

}  // namespace sparsa::detail::io
