#include "io/table.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/malformed.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace sparsa::detail::io {
namespace {

/// As NumPy and MATLAB write one: (1+2j), 1-2i or 2j.
std::optional<Scalar> try_complex(std::string_view word) {
  if (word.starts_with('(') && word.ends_with(')')) word = word.substr(1, word.size() - 2);
  if (word.size() < 2 || std::string_view("ijIJ").find(word.back()) == none) return {};
  word.remove_suffix(1);
  std::size_t cut = word.size() - 1;
  while (cut > 0 && !((word[cut] == '+' || word[cut] == '-') &&
                      std::string_view("eE+").find(word[cut - 1]) == none)) {
    --cut;
  }
  const auto real = cut == 0 ? std::optional(0.0) : try_real(word.substr(0, cut));
  const auto imaginary = try_real(word.substr(word.substr(cut).starts_with("+-") ? cut + 1 : cut));
  if (!real || !imaginary) return {};
  return Scalar(*real, *imaginary);
}

bool is_digit_pair(std::string_view line) {
  line = trimmed(line);
  const std::size_t comma = line.find(',');
  return comma != none && comma > 0 && comma + 1 < line.size() && is_digit(line[comma - 1]) &&
         is_digit(line[comma + 1]) && line.find('.') == none;
}

/// pandas heads unnamed columns "0,1,2", and then writes every value with a point.
bool is_numbered_heading(std::string_view line, std::string_view lines_after) {
  line = trimmed(line);
  if (!line.starts_with("0,1")) return false;
  std::string numbers = "0";
  for (int col = 1; numbers.size() < line.size(); ++col) numbers += join(",", col);
  const std::string_view next = pop_line(lines_after);
  return line == numbers && next.substr(0, next.find(',')).find('.') != none;
}

/// Whether the line starts as spreadsheets and data frames mark a value that they lack.
bool starts_with_gap(std::string_view line) {
  constexpr auto marks = std::to_array<std::string_view>(
      {"#div/0!", "#n/a", "#name?", "#num!", "#ref!", "#value!", "n/a", "na", "null", "none"});
  line = trimmed(line);
  return std::ranges::count(marks, lower_case(line.substr(0, line.find_first_of(",;\t")))) > 0;
}

std::vector<std::string_view> cells_of(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  for (std::size_t start = 0; start <= line.size();) {
    const std::size_t end = std::min(line.find(separator, start), line.size());
    const std::string_view cell = trimmed(line.substr(start, end - start));
    const bool quoted = cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"');
    cells.push_back(quoted ? cell.substr(1, cell.size() - 2) : cell);
    start = end + 1;
  }
  return cells;
}

}  // namespace

bool opens_table(std::string_view line) {
  const std::string_view word = split_words(line).word[0];
  const std::size_t at = word.find_first_not_of("+-.(");
  if (at == none) return starts_with_gap(line);
  // Fullwidth digits make a faulty value, which must not pass for a heading.
  const std::string_view start = word.substr(at, 3);
  const bool fullwidth = start >= "\uFF10" && start <= "\uFF19";
  return starts_with_gap(line) || is_digit(word[at]) || fullwidth || try_real(word);
}

Table::Table(Text& text, std::string_view heading) {
  if (std::string_view lines = text.peek(); heading.empty()) {
    const std::string_view first = pop_line(lines);
    if (is_numbered_heading(first, lines)) text.next_line();
  }
  while (const auto line = text.next_line()) {
    const std::size_t before = reals_.size();
    if (!take_plain_line(*line)) {
      reals_.resize(before);
      take_any_line(*line);
    }
    if (reals_.size() == before) continue;
    only_digit_pairs_ = only_digit_pairs_ && is_digit_pair(*line);
    if (!imaginary_.empty()) imaginary_.resize(reals_.size());
    const auto count = static_cast<Index>(reals_.size() - before);
    if (width_ != 0 && count != width_) {
      if (static_cast<Index>(before) > width_ || !lead.empty()) {
        reject("expected ", width_, width_ == 1 ? " number" : " numbers",
               " as on the lines before, found ", shown(trimmed(*line)),
               count < width_            ? "; is the file truncated?"
               : line->find(',') != none ? "; a decimal comma must be written as a point"
                                         : "");
      }
      set_first_row_apart();
      runs_.clear();
    }
    end_row(count, text.line_number());
  }
  apply_heading(heading);
}

/// Takes a line whose numbers are all separated alike, by blanks or by commas.
bool Table::take_plain_line(std::string_view line) {
  const char* next = line.data();
  const char* const end = next + line.size();
  const auto skip = [&] {
    while (next != end && (*next == ' ' || *next == '\t')) ++next;
  };
  std::optional<bool> commas;
  for (skip(); next != end; skip()) {
    double value = 0;
    const auto [stop, error] = std::from_chars(next, end, value);
    if (error != std::errc() || std::isnan(value)) return false;
    reals_.push_back(value);
    next = stop;
    skip();
    if (next == end) break;
    const bool comma = *next == ',';
    if (commas.value_or(comma) != comma || (!comma && next == stop)) return false;
    commas = comma;
    next += int{comma};
  }
  return true;
}

void Table::take_any_line(std::string_view line) {
  split_all_words(line, words_);
  if (starts_with_gap(line)) reject("a value is missing in ", shown(trimmed(line)));
  for (const std::string_view word : words_) {
    if (word.empty()) reject("a cell is empty in ", shown(trimmed(line)));
    const auto complex = try_complex(word);
    if (complex) {
      imaginary_.resize(reals_.size());
      imaginary_.push_back(complex->imag());
    }
    reals_.push_back(complex ? complex->real() : parse_real(word));
  }
}

void Table::end_row(Index count, Index line) {
  width_ = count;
  const Index row = rows() - 1;
  if (runs_.empty() || runs_.back().second + row - runs_.back().first != line) {
    runs_.emplace_back(row, line);
  }
}

void Table::set_first_row_apart() {
  lead.assign(reals_.begin(), reals_.begin() + width_);
  lead_line = runs_.front().second;
  reals_.erase(reals_.begin(), reals_.begin() + width_);
  if (!imaginary_.empty()) imaginary_.erase(imaginary_.begin(), imaginary_.begin() + width_);
  for (auto& run : runs_) --run.first;
}

void Table::refuse_lead() const {
  reject_line(
      lead_line, "this line has ", lead.size(), lead.size() == 1 ? " number" : " numbers",
      ", and the lines after it have ", width_,
      std::ssize(lead) == 1 && width_ == 2 ? "; a decimal comma must be written as a point" : "");
}

void Table::apply_heading(std::string_view heading) {
  if (width_ == 0) return;
  const bool commented = !heading.empty() && split_words(heading).count == 0;
  // NumPy writes its heading as a comment.
  if (commented)
    heading.remove_prefix(std::min(heading.find_first_not_of("#% \t"), heading.size()));
  split_all_words(heading, words_);
  is_called_dense = commented && words_.size() == 1 && words_.front() == "dense";
  // A name may have blanks in it. Over decimal commas, such a line is more likely a title.
  for (const char separator : {',', '\t'}) {
    if (std::ranges::count(heading, separator) + 1 == width_ && width_ > 1 && !commented &&
        !heading.ends_with(separator) && lead.empty() && !may_have_decimal_commas()) {
      words_ = cells_of(heading, separator);
    }
  }
  const Index count = std::ssize(words_);
  // R quotes its headings, and has none over its row names.
  if (count == width_ - 1 && heading.starts_with('"') && heading.ends_with('"') &&
      !std::ranges::any_of(words_, [](auto word) { return word.find(' ') != none; })) {
    words_.insert(words_.begin(), "");
  }
  if (std::ssize(words_) != width_) return;
  if (!commented && !lead.empty() && heading.find_first_of(",;") != none) refuse_lead();
  for (const std::string_view word : words_) names.push_back(lower_case(word));

  const auto is_number = [](const std::string& word) { return try_real(word).has_value(); };
  const std::string& first = names.front();
  if (!commented && width_ > 2 && !first.empty() &&
      std::all_of(names.begin() + 1, names.end(), is_number)) {
    reject_line(line_of()(0) - 1, "the value ", shown(words_.front()), " is not a number");
  }
  // Data frames are saved with a column that numbers their rows.
  constexpr auto labels = std::to_array<std::string_view>(
      {"id", "index", "node", "node id", "node label", "node number", "unnamed: 0"});
  bool numbers_rows = std::ranges::count(labels, first) > 0;
  for (Index row = 1; numbers_rows && row < rows(); ++row) {
    numbers_rows = real(row, 0) > real(row - 1, 0);
  }
  if (width_ > 1 && (first.empty() || numbers_rows)) drop_first_column();
}

bool Table::counts_rows() const {
  if (rows() < 3 || (real(0, 0) != 0 && real(0, 0) != 1)) return false;
  for (Index row = 0; row < rows(); ++row) {
    if (value(row, 0) != Scalar(real(0, 0) + static_cast<double>(row))) return false;
  }
  return true;
}

void Table::drop_first_column() {
  for (std::vector<double>* numbers : {&reals_, &imaginary_}) {
    Index kept = 0;
    for (Index k = 0; k < std::ssize(*numbers); ++k) {
      if (k % width_ != 0) (*numbers)[kept++] = (*numbers)[k];
    }
    numbers->resize(kept);
  }
  names.erase(names.begin());
  --width_;
}

Scalar Table::value(Index row, Index col) const {
  return {real(row, col), imaginary_.empty() ? 0 : imaginary_[row * width_ + col]};
}

bool Table::is_whole(Index row, Index col) const {
  const Scalar number = value(row, col);
  return number.imag() == 0 && number.real() == std::floor(number.real());
}

Index Table::whole(Index row, Index col, Index least, Index most, std::string_view role) const {
  const double number = real(row, col);
  const bool whole = is_whole(row, col);
  if (whole && number >= static_cast<double>(least) && number <= static_cast<double>(most)) {
    return static_cast<Index>(number);
  }
  std::array<char, max_number_bytes> digits{};
  const std::string_view spelled(digits.data(), print_number(digits.data(), number));
  if (!whole) reject_line(line_of()(row), "the ", role, " ", spelled, " is not a whole number");
  reject_line(line_of()(row), "the ", role, " ", spelled, " is out of range: it must be from ",
              least, " to ", most);
}

std::function<Index(Index)> Table::line_of() const {
  return [runs = runs_](Index row) {
    const auto run =
        std::prev(std::ranges::upper_bound(runs, row, {}, &std::pair<Index, Index>::first));
    return run->second + row - run->first;
  };
}

}  // namespace sparsa::detail::io
