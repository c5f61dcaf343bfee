// What lies before the kernel's own bytes in a launch's arguments.
#pragma once

#include "interface.hpp"
#include "run/shape.hpp"

namespace sparsa::shader {

struct Arguments {
  /// A launch of more blocks than a device takes at once is dispatched in parts.
  unsigned first_block;
  unsigned blocks;
  gpu::LaunchState state;
};
static_assert(sizeof(Arguments) <= kernel_offset);

/// A device has at least this much shared memory, and subgroups of at most this many lanes.
inline constexpr int least_shared_bytes = 32 * 1024;
inline constexpr int most_width = 64;

/// Whether some device lacks the shared memory for a subgroup's teams. Their scratch then lies at
/// `state.partials`.
constexpr bool scratch_may_overflow(int lanes, int scratch_bytes) {
  // The rest is for the exchanges of lockstep and a team's reductions.
  return scratch_bytes * std::max(1, most_width / lanes) + lanes * slot_bytes >
         least_shared_bytes - 2048;
}

}  // namespace sparsa::shader
