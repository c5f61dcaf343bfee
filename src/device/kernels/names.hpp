// Local to global indices.
#pragma once

#include "device/kernels/portable.hpp"

namespace sparsa::kernels {

/// A rank numbers its own items from 0, and then its ghosts. The default is that of a lone device.
struct NamesRef {
  Index first = 0;
  Index own = largest_int;
  const Index* ghosts = nullptr;

  SPARSA_INLINE Index operator[](Index i) const { return i < own ? first + i : ghosts[i - own]; }
};

}  // namespace sparsa::kernels
