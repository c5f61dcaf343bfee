// How a launch is laid over a GPU's threads, for the host's side and the device's.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "device/kernels/kernel.hpp"
#include "sparsa_backend_launch.h"

namespace sparsa::gpu {

inline constexpr int sweep_threads = 256;
/// A reduction's scratch has room for this many blocks, each with so many totals for each column.
inline constexpr int max_reducing_blocks = 2048;
inline constexpr int max_totals = 9;
inline constexpr std::size_t partial_doubles =
    std::size_t{max_reducing_blocks} * kernels::max_columns * max_totals;

/// For a persistent kernel, of which the GPU runs `resident` blocks at once. The number is odd, so
/// that the grid's stride does not resonate with a periodic pattern of rows.
constexpr int persistent_blocks(int resident) {
  return (std::clamp(resident, 1, max_reducing_blocks) - 1) | 1;
}

enum class KernelKind : std::int32_t { map, sweep, team };

/// A sweep's instances: for any shape, for one column, and for one column with 2^k lanes, from
/// `fixed_lanes` on.
enum Instance : int { any_shape, one_column, fixed_lanes, instances = fixed_lanes + 6 };

/// Whether a kernel that states these `one_column_lanes` has that instance.
constexpr bool has_instance(int one_column_lanes, int instance) {
  const int lanes = instance < fixed_lanes ? kernels::other_lanes : 1 << instance >> fixed_lanes;
  return instance == any_shape || (one_column_lanes & lanes) != 0;
}

/// What every kernel gets beside its own bytes.
struct LaunchState {
  std::int64_t items;
  int columns;
  /// Base-2 logarithms of the columns, rounded up, and of the lanes for each cell.
  int column_bits;
  int lane_bits;
  bool resume;
  bool backward;
  double* totals;
  const int* running;
  double* partials;
  unsigned* arrivals;
};

/// A row's cells share one warp.
inline void lay_out_sweep(LaunchState& state, const sparsa_launch& shape) {
  const auto bits_for = [](unsigned count) { return static_cast<int>(std::bit_width(count - 1)); };
  state.columns = shape.columns;
  state.column_bits = bits_for(shape.columns);
  state.lane_bits = std::min(bits_for(shape.lanes), 5 - state.column_bits);
  state.resume = shape.resume != 0;
}

inline int instance_for(int one_column_lanes, const LaunchState& state) {
  if (state.columns != 1) return any_shape;
  for (const int each : {fixed_lanes + state.lane_bits, int{one_column}}) {
    if (has_instance(one_column_lanes, each)) return each;
  }
  return any_shape;
}

}  // namespace sparsa::gpu
