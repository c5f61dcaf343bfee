// Launching kernels::EachEntry.
#pragma once

#include "device/launch.hpp"
#include "sparse/kernels/each_entry.hpp"
#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// Calls body(row, position) for the `entries` positions that rows + 1 Index offsets divide.
template <class Body>
void each_entry(const Buffer& offsets, Index rows, Index entries, const Body& body) {
  using Kernel = kernels::EachEntry<Body>;
  const Index spans = (entries + Kernel::span - 1) / Kernel::span;
  teams(offsets.device(), {spans, 1, 1, Kernel::span},
        Kernel{offsets.as<Index>(), rows, entries, body});
}

template <class Body>
void each_entry(const Pattern& pattern, const Body& body) {
  each_entry(pattern.offsets, pattern.rows, pattern.nnz, body);
}

}  // namespace sparsa::detail
