#include "io/fortran_format.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "io/malformed.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace sparsa::detail::io {
namespace {

/// Follows a format as a Fortran program would, and notes where its fields fall.
class FormatWalk {
 public:
  explicit FormatWalk(std::string_view format) : given_(format), text_(lower_case(format)) {}

  FortranFormat run() {
    // At its end a format starts a line, and goes back to its last outermost group, or its start.
    at_ = restart_ = 1;
    walk_list(0);
    end_record();
    result_.repeat_from = result_.records.size();
    at_ = restart_;
    walk_list(0);
    end_record();
    if (result_.repeat_from == result_.records.size()) refuse("has no field for a number");
    return std::move(result_);
  }

 private:
  static constexpr int deepest = 16;
  static constexpr Index most_steps = Index{1} << 18;

  [[noreturn]] void refuse(const char* fault) const {
    reject("the Fortran format ", shown(given_), " ", fault, "; it should be like (16I5) or ",
           "(1X,3(1P,E24.16))");
  }

  char peek() {
    at_ = text_.find_first_not_of(" \t", at_);
    if (at_ == none) refuse("is not closed");
    return text_[at_];
  }

  bool take(char wanted) {
    if (peek() != wanted) return false;
    ++at_;
    return true;
  }

  std::optional<int> take_number() {
    const bool negative = take('-');
    if (!negative) take('+');
    if (!is_digit(peek())) return {};
    std::int16_t number = 0;
    const auto [end, error] = std::from_chars(&text_[at_], text_.data() + text_.size(), number);
    if (error != std::errc()) refuse("has a number that is too large");
    at_ = end - text_.data();
    return negative ? -number : number;
  }

  int positive(std::optional<int> number) const {
    if (number.value_or(0) < 1) refuse("has a count or a width under 1");
    return number.value_or(0);
  }

  void step() {
    if (++steps_ > most_steps) refuse("is too long");
  }

  void end_record() {
    if (record_.empty()) {
      result_.spaced = true;
    } else {
      result_.records.push_back(std::exchange(record_, {}));
    }
    column_ = 0;
  }

  /// Up to and past the closing parenthesis.
  void walk_list(int depth) {  // NOLINT(misc-no-recursion)
    if (depth > deepest) refuse("is nested too deeply");
    while (!take(')')) {
      step();
      const std::size_t start = at_;
      const std::optional<int> number = take_number();
      if (take('p')) {
        scale_ = number.value_or(0);
      } else if (take('(')) {
        if (depth == 0) restart_ = start;
        const std::size_t inside = at_;
        for (int left = positive(number.value_or(1)); left > 0; --left) {
          step();
          at_ = inside;
          walk_list(depth + 1);
        }
      } else {
        walk_descriptor(positive(number.value_or(1)));
      }
    }
  }

  void walk_descriptor(int count) {
    const char letter = peek();
    ++at_;
    switch (letter) {
      case ',':
      case ':': return;
      case 'x': column_ += count; return;
      case 't': return tabulate();
      case '/':
        for (int i = 0; i < count; ++i, step()) end_record();
        return;
      case 's':  // S, SP and SS concern only the writing of signs
        static_cast<void>(take('p') || take('s'));
        return;
      case 'b':
        if (take('n') || take('z')) return;
        break;
      case 'h':
        at_ += count;
        column_ += count;
        return;
      case '\'':
      case '"': return pass_text(letter);
      case 'i':
      case 'e':
      case 'd':
      case 'f':
      case 'g': return add_fields(letter, count);
      default: break;
    }
    refuse("has a part that is not for numbers");
  }

  void tabulate() {
    if (take('r')) {
      column_ += positive(take_number());
    } else if (take('l')) {
      column_ = std::max<Index>(0, column_ - positive(take_number()));
    } else {
      column_ = positive(take_number()) - 1;
    }
  }

  void pass_text(char quote) {
    const std::size_t end = text_.find(quote, at_);
    if (end == none) refuse("is not closed");
    column_ += static_cast<Index>(end - at_);
    at_ = end + 1;
  }

  void add_fields(char letter, int count) {
    if (letter == 'e') static_cast<void>(take('s') || take('n'));
    const int width = positive(take_number());
    // The digits after the point, and those of the exponent.
    if (take('.') && take_number() && take('e')) take_number();
    for (int i = 0; i < count; ++i, step()) {
      record_.push_back({column_, width, letter == 'i' ? 0 : scale_, letter == 'g'});
      column_ += width;
    }
  }

  std::string_view given_;
  std::string text_;
  std::size_t at_ = 0;
  std::size_t restart_ = 0;
  Index steps_ = 0;
  Index column_ = 0;
  int scale_ = 0;
  FortranFormat::Record record_;
  FortranFormat result_;
};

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

FortranFormat parse_format(std::string_view format) { return FormatWalk(format).run(); }

}  // namespace sparsa::detail::io
