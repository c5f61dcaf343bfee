// The one thing in which the shared library and the static one differ.
#pragma once

#include <sparsa_backend.h>
#include <sparsa_backend_search.h>

#include <string>

namespace sparsa::detail {

struct LayerEntry {
  const sparsa_backend* table = nullptr;
  decltype(&sparsa_backend_search) search = nullptr;
  /// Why there is no table.
  std::string problem;
};

LayerEntry find_layer();

}  // namespace sparsa::detail
