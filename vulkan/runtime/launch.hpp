// Launches, and the graphs that hold them.
#pragma once

#include <typeinfo>

#include "runtime/gpu.hpp"

namespace sparsa::vulkan {

/// The library's own; null if there is none of that name.
const void* find_kernel(const char* name);
void launch(Gpu& gpu, const void* kernel, const void* bytes, const sparsa_launch* shape);

template <class K>
void map(Gpu& gpu, std::int64_t count, const K& kernel) {
  static const void* const handle = find_kernel(typeid(K).name());
  const sparsa_launch shape{count, 1, 1, nullptr, 0, 0};
  launch(gpu, handle, &kernel, &shape);
}

void begin_capture(Gpu& gpu, const int* running);
void end_capture(int device, void** graph);
void replay(Gpu& gpu, void* graph);
void free_graph(Gpu& gpu, void* graph);

}  // namespace sparsa::vulkan
