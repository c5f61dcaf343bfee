// Device memory.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sparsa::cuda {

void allocate(int device, std::int64_t bytes, void** memory);
void deallocate(int device, void* memory);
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

}  // namespace sparsa::cuda
