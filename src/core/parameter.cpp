#include "core/parameter.hpp"

#include "core/message.hpp"
#include "core/spelling.hpp"

namespace sparsa::detail {

double Parameter::read(std::string_view key, std::string_view text) const {
  if (kind == Kind::word) {
    if (words.size() == 0) return 0;
    return static_cast<double>(check_choice(key, text, Words(words.begin(), words.end())));
  }
  const double value =
      kind == Kind::real ? parse_real(key, text) : static_cast<double>(parse_integer(key, text));
  check(key, value);
  return value;
}

void Parameter::check(std::string_view key, double value) const {
  if (value >= least && value <= most) return;
  fail(key, ' ',
       complaint.empty() ? join("must be from ", least, " to ", most, ", not") : complaint, ' ',
       number_text(value));
}

}  // namespace sparsa::detail
