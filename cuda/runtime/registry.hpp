// Kernels by name. The name is that of the kernel's type, so both sides get it from the compiler.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "sparsa_backend_launch.h"

namespace sparsa::cuda {

inline constexpr int sweep_threads = 256;

enum class KernelKind { map, sweep, team };

/// A sweep's instances: for any shape, for one column, and for one column with 2^k lanes, from
/// `fixed_lanes` on.
enum Instance : int { any_shape, one_column, fixed_lanes, instances = fixed_lanes + 6 };

struct KernelEntry {
  /// Null but for the first, unless the kernel asks for that instance.
  std::array<const void*, instances> functions;
  KernelKind kind;
  int threads;
  int items_per_block;
  std::size_t shared_bytes;
  /// Whether each thread should take many rows, because it reduces or has scalars to load.
  bool persistent;
  /// Of the cache, for scratch; 0 for all that it can use.
  int shared_percent = 0;
};

/// The second argument of every kernel.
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

void add_kernel(const char* name, const KernelEntry& entry);
const void* find_kernel(const char* name);
void launch(int device, const void* handle, const void* bytes, const sparsa_launch* shape);

}  // namespace sparsa::cuda
