#include <cub/device/device_scan.cuh>

#include "memory.hpp"
#include "primitives.hpp"
#include "runtime.hpp"

namespace sparsa::cuda {

void scan(int device, std::int64_t* numbers, std::int64_t count) {
  run_with_workspace(device, "scanning", [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(workspace, bytes, numbers, numbers, count, stream());
  });
}

}  // namespace sparsa::cuda
