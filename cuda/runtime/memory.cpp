#include "runtime/memory.hpp"

#include <algorithm>

#include "runtime/execution.hpp"
#include "runtime/streams.hpp"

namespace sparsa::cuda {
namespace {

cudaError_t try_allocate(const Context& context, std::int64_t bytes, void** memory) {
  return context.pool != nullptr
             ? cudaMallocFromPoolAsync(memory, bytes, context.pool, base_stream(context.device))
             : cudaMalloc(memory, bytes);
}

}  // namespace

void allocate(int device, std::int64_t bytes, void** memory) {
  if (capture().active()) throw Failure("memory was allocated while recording");
  const OnDevice on(device);
  if (caller_captures(device)) {
    *memory = allocate_for_graph(on, device, bytes);
    return;
  }
  free_left_by_graphs(on, device);
  cudaError_t error = try_allocate(on.context(), bytes, memory);
  if (error == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    release_memory(device);
    error = try_allocate(on.context(), bytes, memory);
  }
  if (error == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    // A failed request can leave the pool holding all that it could get.
    release_memory(device);
    throw Failure(
        "cannot allocate " + std::to_string(bytes) + " bytes on cuda:" + std::to_string(device),
        SPARSA_BACKEND_NO_MEMORY);
  }
  check(error, "allocating memory");
}

void deallocate(int device, void* memory) {
  const OnDevice on(device);
  if (leave_to_graphs(on, device, memory)) return;
  // A garbage collector may free an object in the middle of a capture on another stream.
  const RelaxedCapture relaxed;
  join_streams(device);
  check(
      on.context().pool != nullptr ? cudaFreeAsync(memory, base_stream(device)) : cudaFree(memory),
      "freeing memory");
}

void allocate_unpooled(int device, std::int64_t bytes, void** memory) {
  const OnDevice on(device);
  if (cudaMalloc(memory, bytes) == cudaSuccess) return;
  cudaGetLastError();
  release_memory(device);
  check(cudaMalloc(memory, bytes), ("allocating " + std::to_string(bytes) + " bytes").c_str());
}

void free_unpooled(int device, void* memory) {
  const OnDevice on(device);
  synchronize(device);
  check(cudaFree(memory), "freeing memory");
}

void allocate_pinned(int device, std::int64_t bytes, void** memory) {
  const OnDevice on(device);
  require_uncaptured(device);
  const cudaError_t error = cudaHostAlloc(memory, bytes, cudaHostAllocDefault);
  if (error != cudaSuccess) check(error, ("pinning " + std::to_string(bytes) + " bytes").c_str());
}

void free_pinned(int device, void* memory) {
  const OnDevice on(device);
  synchronize(device);
  check(cudaFreeHost(memory), "freeing pinned memory");
}

void release_memory(int device) {
  const OnDevice on(device);
  if (on.context().pool == nullptr) return;
  require_uncaptured(device);
  free_left_by_graphs(on, device);
  synchronize(device);
  check(cudaMemPoolTrimTo(on.context().pool, 0), "releasing memory");
}

void copy(void* to, int to_device, const void* from, int from_device, std::int64_t bytes) {
  const int device = to_device >= 0 ? to_device : from_device;
  const OnDevice on(device);
  if (to_device == from_device) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream(device)), "copying");
  } else if (to_device >= 0 && from_device >= 0) {
    // This copy is in order with the default stream of each.
    for (const int each : {from_device, to_device}) signal_stream(each, nullptr);
    check(cudaMemcpyPeer(to, to_device, from, from_device, bytes), "copying between GPUs");
    for (const int each : {from_device, to_device}) wait_for_stream(each, nullptr);
  } else if (execution_on(device) != nullptr) {
    // The driver may keep other threads waiting while it copies ordinary host memory.
    synchronize(device);
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream(device)), "copying");
    synchronize(device);
  } else if (to_device >= 0) {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice), "copying to the device");
  } else {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost), "copying to the host");
  }
}

void fill(int device, void* memory, int byte, std::int64_t bytes) {
  const OnDevice on(device);
  check(cudaMemsetAsync(memory, byte, bytes, stream(device)), "filling memory");
}

Workspace::Workspace(int device, std::size_t bytes) : device_(device) {
  allocate(device, std::max<std::int64_t>(static_cast<std::int64_t>(bytes), 16), &memory_);
}

Workspace::~Workspace() {
  try {
    deallocate(device_, memory_);
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch)
    // The runtime is unloading or has failed for good; the memory goes with it.
  }
}

}  // namespace sparsa::cuda
