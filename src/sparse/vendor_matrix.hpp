// A matrix as cuSPARSE takes it: with 32-bit offsets, and so in panels of rows if it is large.
#pragma once

#include <sparsa_backend.h>

#include <vector>

#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// Well under 2^31, near which cuSPARSE has known faults.
inline constexpr Index most_vendor_entries = Index{1} << 30;

struct VendorPanel {
  Index first_row = 0;
  /// Holds `matrix.rows_or_offsets`. The rest belongs to the whole matrix.
  Buffer index;
  sparsa_vendor_matrix matrix{};
  /// What `align_arrays` has copied.
  std::vector<Buffer> copies = {};
};

/// cuSPARSE's products with matrices can go wrong on any array that is not aligned so.
inline bool is_aligned_to_16(const void* data) {
  return reinterpret_cast<std::uintptr_t>(data) % 16 == 0;
}

/// Copies the panel's columns and values where they are not aligned to 16 bytes.
void align_arrays(VendorPanel& panel);

/// Rows [begin, end) as CSR.
VendorPanel make_panel(const Matrix& a, Index begin, Index end);

/// Panels that each have entries, and at most `most_entries` unless one row has more.
std::vector<VendorPanel> make_panels(const Matrix& a, Index most_entries = most_vendor_entries);

}  // namespace sparsa::detail
