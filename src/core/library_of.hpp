// Which shared library an address lies in.
#pragma once

#include <dlfcn.h>
#include <link.h>

namespace sparsa::detail {

/// Null if it lies in none.
inline const link_map* library_of(const void* address) {
  Dl_info ignored{};
  void* library = nullptr;
  dladdr1(address, &ignored, &library, RTLD_DL_LINKMAP);
  return static_cast<const link_map*>(library);
}

}  // namespace sparsa::detail
