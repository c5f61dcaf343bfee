#include "core/spelling.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>
#include <numeric>

#include "core/message.hpp"
#include "core/shown.hpp"

namespace sparsa::detail {
namespace {

template <class Number>
Number parse(std::string_view name, std::string_view text) {
  std::string_view digits = text;
  if (digits.starts_with('+') && !digits.starts_with("+-")) digits.remove_prefix(1);
  Number number{};
  const char* end = digits.data() + digits.size();
  const auto parsed = std::from_chars(std::to_address(digits.begin()), end, number);
  if (parsed.ec == std::errc::result_out_of_range && parsed.ptr == end) {
    fail(name, " is ", shown(text), ", which is out of the range of ",
         std::is_integral_v<Number> ? "int64" : "float64");
  }
  if (parsed.ec != std::errc() || parsed.ptr != end) {
    fail(name, " must be ", std::is_integral_v<Number> ? "a whole number" : "a number", ", not ",
         shown(text));
  }
  return number;
}

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> now(b.size() + 1);
  std::iota(now.begin(), now.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::swap(older, old);
    std::swap(old, now);
    now[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      now[j] = std::min({old[j] + 1, now[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        now[j] = std::min(now[j], older[j - 2] + 1);
      }
    }
  }
  return now.back();
}

/// What other libraries call the same thing.
constexpr std::pair<std::string_view, std::string_view> synonyms[] = {{"lu", "direct"},
                                                                      {"cholesky", "direct"},
                                                                      {"ldl", "direct"},
                                                                      {"spsolve", "direct"},
                                                                      {"multigrid", "amg"},
                                                                      {"diagonal", "jacobi"},
                                                                      {"ichol", "ic"},
                                                                      {"tol", "rtol"},
                                                                      {"tolerance", "rtol"},
                                                                      {"m", "preconditioner"},
                                                                      {"solver", "method"},
                                                                      {"timeout", "time_limit"},
                                                                      {"max_iterations", "maxiter"},
                                                                      {"iter_lim", "maxiter"},
                                                                      {"coords", "coordinates"},
                                                                      {"ncv", "basis"},
                                                                      {"opinv", "inverse"},
                                                                      {"progress", "callback"},
                                                                      {"scale_columns", "scaling"},
                                                                      {"v0", "x0"}};

/// In lower case, and with a flag such as --time-limit as time_limit.
std::string plain_word(std::string_view word) {
  std::string plain(word.substr(std::min(word.find_first_not_of('-'), word.size()), 64));
  for (char& letter : plain) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    if (letter == '-') letter = '_';
  }
  return plain;
}

/// Empty if no choice is near enough to be what was meant.
std::string_view nearest(std::string_view given, const Words& choices) {
  if (choices.empty()) return {};
  const std::string value = plain_word(given);
  for (const auto& [theirs, ours] : synonyms) {
    if (value != theirs) continue;
    const auto found = std::ranges::find(choices, ours, plain_word);
    if (found != choices.end()) return *found;
  }
  const auto distance = [&](std::string_view choice) {
    const std::string plain = plain_word(choice);
    const std::size_t edits = edit_distance(value, plain);
    return value.size() >= 3 && plain.starts_with(value) ? std::min<std::size_t>(edits, 1) : edits;
  };
  const std::string_view best = std::ranges::min(choices, {}, distance);
  return 2 * distance(best) <= std::max(value.size(), plain_word(best).size()) ? best : "";
}

}  // namespace

std::string suggestion(std::string_view given, const Words& choices) {
  const std::string_view meant = nearest(given, choices);
  return meant.empty() ? "" : join("; did you mean \"", meant, "\"?");
}

std::size_t check_choice(std::string_view what, std::string_view value, const Words& choices) {
  const auto found = std::ranges::find(choices, value);
  if (found != choices.end()) return found - choices.begin();
  fail("unknown ", what, " ", shown(value), ": ", choices_for(value, choices));
}

std::string choices_for(std::string_view value, const Words& choices) {
  std::string list;
  for (const std::string_view choice : choices) list += join(list.empty() ? "" : ", ", choice);
  return join("the choices are ", list, suggestion(value, choices));
}

std::string number_text(double number) {
  std::array<char, 32> text{};
  const auto format = number == std::trunc(number) && std::abs(number) < 1e19
                          ? std::chars_format::fixed
                          : std::chars_format::general;
  return {text.data(), std::to_chars(text.begin(), text.end(), number, format).ptr};
}

double parse_real(std::string_view name, std::string_view text) {
  return parse<double>(name, text);
}

Index parse_integer(std::string_view name, std::string_view text) {
  return parse<Index>(name, text);
}

}  // namespace sparsa::detail
