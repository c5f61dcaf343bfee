// Device memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/execution.hpp"

namespace sparsa::cuda {

void allocate(int device, std::int64_t bytes, void** memory);
void deallocate(int device, void* memory);
void allocate_unpooled(int device, std::int64_t bytes, void** memory);
void free_unpooled(int device, void* memory);
void allocate_pinned(int device, std::int64_t bytes, void** memory);
void free_pinned(int device, void* memory);
void release_memory(int device);
void copy(void* to, int to_device, const void* from, int from_device, std::int64_t bytes);
void fill(int device, void* memory, int byte, std::int64_t bytes);

/// Scratch for a vendor's routine.
class Workspace {
 public:
  Workspace(int device, std::size_t bytes);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();
  void* get() const { return memory_; }

 private:
  int device_;
  void* memory_ = nullptr;
};

/// CUB's routines are called once for the size of their scratch, then to work.
template <class Routine>
void run_with_workspace(int device, const char* doing, Routine routine) {
  const OnDevice on(device);
  std::size_t bytes = 0;
  check(routine(nullptr, bytes), doing);
  const Workspace workspace(device, bytes);
  check(routine(workspace.get(), bytes), doing);
}

}  // namespace sparsa::cuda
