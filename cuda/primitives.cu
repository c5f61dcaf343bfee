#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "memory.hpp"
#include "primitives.hpp"
#include "runtime.hpp"

namespace sparsa::cuda {
namespace {

/// CUB's routines are called once for the size of their scratch, then to work.
template <class Routine>
void run_with_workspace(int device, const char* doing, Routine routine) {
  const OnDevice on(device);
  std::size_t bytes = 0;
  check(routine(nullptr, bytes), doing);
  const Workspace workspace(device, bytes);
  check(routine(workspace.get(), bytes), doing);
}

}  // namespace

void scan(int device, std::int64_t* numbers, std::int64_t count) {
  run_with_workspace(device, "scanning", [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(workspace, bytes, numbers, numbers, count, stream());
  });
}

void sort_pairs(int device, const std::int32_t* keys, const std::int64_t* values,
                std::int32_t* sorted_keys, std::int64_t* sorted_values, std::int64_t count,
                int bits) {
  run_with_workspace(device, "sorting", [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(workspace, bytes,
                                           reinterpret_cast<const std::uint32_t*>(keys),
                                           reinterpret_cast<std::uint32_t*>(sorted_keys), values,
                                           sorted_values, count, 0, bits, stream());
  });
}

}  // namespace sparsa::cuda
