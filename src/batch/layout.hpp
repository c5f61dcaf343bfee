// The pattern of a batch, as its kernels want it. It is worked out once, on the host.
#pragma once

#include <optional>
#include <sparsa/sparse.hpp>
#include <vector>

#include "batch/kernels/band.hpp"
#include "device/buffer.hpp"

namespace sparsa::detail {

struct MemberLayout {
  kernels::MemberPattern pattern{};
  /// Padding included.
  Index slots = 0;
  std::vector<Buffer> memory;
};

struct BandLayout : MemberLayout {
  kernels::BandShape shape{};
  /// The most rows under the diagonal.
  Index depth = 0;
  /// Multiplications for one member's factors, at most.
  double work = 0;
};

// `a` is on the host. Sources count among the caller's values, or if those have duplicates, among
// the stored ones.

/// With the longest rows first, so that a warp's rows are alike.
MemberLayout krylov_layout(const Csr& a, Device device);

/// In the given order or reverse Cuthill-McKee's, whichever is cheaper. None if both are too dear
/// for one team.
std::optional<BandLayout> band_layout(const Csr& a, Device device);

}  // namespace sparsa::detail
