#pragma once
#include <cstdlib>
namespace sparsa::detail {
inline double knob(const char* name, double otherwise) {
  const char* text = std::getenv(name);
  return text ? std::strtod(text, nullptr) : otherwise;
}
}  // namespace sparsa::detail
