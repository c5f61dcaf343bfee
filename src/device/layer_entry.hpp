// The one thing in which the shared library and the static one differ.
#pragma once

#include <sparsa_backend.h>
#include <sparsa_backend_search.h>

#include <sparsa/device.hpp>
#include <string>

namespace sparsa::detail {

struct LayerEntry {
  const sparsa_backend* table = nullptr;
  decltype(&sparsa_backend_search) search = nullptr;
  /// Why there is no table.
  std::string problem;
};

LayerEntry find_layer(Backend kind);

}  // namespace sparsa::detail
