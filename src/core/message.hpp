// Text for error messages.
#pragma once

#include <locale>
#include <sparsa/error.hpp>
#include <sstream>
#include <string>

namespace sparsa::detail {

/// The parts as a stream prints them, whatever the process's locale.
template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream text;
  // Otherwise the stream would swallow bad_alloc and truncate the text.
  text.exceptions(std::ios::badbit);
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

template <class Exception = ValueError, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw Exception(join(parts...));
}

}  // namespace sparsa::detail
