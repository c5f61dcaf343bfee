// The table's calls on memory.
#pragma once

#include "runtime/gpu.hpp"

namespace sparsa::vulkan {

void allocate(Gpu& gpu, std::int64_t bytes, void** memory);
void deallocate(Gpu& gpu, void* memory);
void release_memory(Gpu& gpu);
void allocate_pinned(Gpu& gpu, std::int64_t bytes, void** memory);
void free_pinned(Gpu& gpu, void* memory);

void fill(Gpu& gpu, void* memory, int byte, std::int64_t bytes);
/// Between the host and one device, or within that.
void copy(void* to, int to_device, const void* from, int from_device, std::int64_t bytes);
void copy_on_stream(Gpu& gpu, void* stream, void* to, const void* from, std::int64_t bytes,
                    const void* host);

}  // namespace sparsa::vulkan
