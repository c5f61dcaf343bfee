#pragma once

#include <cstdlib>
#include <string_view>

namespace sparsa::detail {

/// What SPARSA_DEVICE puts in the place of this device's name. Empty unless that is "auto".
inline std::string_view preferred_device(std::string_view name) {
  const char* const preferred = name == "auto" ? std::getenv("SPARSA_DEVICE") : nullptr;
  return preferred != nullptr ? preferred : "";
}

}  // namespace sparsa::detail
