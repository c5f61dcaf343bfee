// Kernels by name. The name is that of the kernel's type, so both sides get it from the compiler.
#pragma once

#include <array>
#include <cstddef>

#include "run/shape.hpp"

namespace sparsa::cuda {

struct KernelEntry {
  /// Null but for the first, unless the kernel asks for that instance.
  std::array<const void*, gpu::instances> functions{};
  gpu::KernelKind kind;
  int threads = gpu::sweep_threads;
  int items_per_block = gpu::sweep_threads;
  std::size_t shared_bytes = 0;
  bool persistent;
  int one_column_lanes;
  /// Of the cache, for scratch; 0 for all that it can use.
  int shared_percent = 0;
};

void add_kernel(const char* name, const KernelEntry& entry);
const void* find_kernel(const char* name);
void launch(int device, const void* handle, const void* bytes, const sparsa_launch* shape);

}  // namespace sparsa::cuda
