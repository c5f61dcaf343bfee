// The linker sends this program's calls of malloc and its kin here, and operator new is replaced.
// Both end in the C library's functions, so the sanitizers still see every block.
#include "allocator.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <new>
#include <optional>
#include <utility>

#include "device/backend.hpp"

using sparsa::Index;

namespace {

// Relaxed, since an order among threads would hide races from ThreadSanitizer.
constexpr auto relaxed = std::memory_order_relaxed;

enum class Scope { nothing, library, all };
std::atomic<Scope> scope = Scope::nothing;
std::atomic<Index> left = 0;
std::atomic<bool> lasting = false;
std::atomic<Index> blocks = 0;

bool refused(Scope needed = Scope::library) {
  if (scope.load(relaxed) < needed) return false;
  const Index before = left.fetch_sub(1, relaxed);
  return before == 0 || (before < 0 && lasting.load(relaxed));
}

void* counted(void* memory) {
  if (memory != nullptr) blocks.fetch_add(1, relaxed);
  return memory;
}

/// Stands in for the GPU layer's table during its life.
class RefusingBackend {
 public:
  explicit RefusingBackend(sparsa::Device gpu)
      : layer_(const_cast<sparsa::detail::GpuLayer&>(sparsa::detail::gpu_layer(gpu.backend()))) {
    real_ = layer_.table;
    table_ = *real_;
    table_.allocate = [](int device, int64_t bytes, void** memory) -> int {
      if (!refused()) return real_->allocate(device, bytes, memory);
      unexplained_ = true;
      return SPARSA_BACKEND_NO_MEMORY;
    };
    table_.last_error = [] {
      return std::exchange(unexplained_, false) ? "cannot allocate the bytes" : real_->last_error();
    };
    layer_.table = &table_;
  }
  RefusingBackend(const RefusingBackend&) = delete;
  RefusingBackend& operator=(const RefusingBackend&) = delete;
  ~RefusingBackend() { layer_.table = real_; }

 private:
  sparsa::detail::GpuLayer& layer_;
  static inline const sparsa_backend* real_ = nullptr;
  static inline bool unexplained_ = false;
  static inline sparsa_backend table_{};
};

}  // namespace

extern "C" {

void* __real_malloc(std::size_t bytes);
void* __real_calloc(std::size_t count, std::size_t size);
void* __real_realloc(void* memory, std::size_t bytes);
int __real_posix_memalign(void** memory, std::size_t alignment, std::size_t bytes);
void __real_free(void* memory);

void* __wrap_malloc(std::size_t bytes) {
  return refused() ? nullptr : counted(__real_malloc(bytes));
}

void* __wrap_calloc(std::size_t count, std::size_t size) {
  return refused() ? nullptr : counted(__real_calloc(count, size));
}

void* __wrap_realloc(void* memory, std::size_t bytes) {
  if (memory == nullptr) return __wrap_malloc(bytes);
  return refused() ? nullptr : __real_realloc(memory, bytes);
}

int __wrap_posix_memalign(void** memory, std::size_t alignment, std::size_t bytes) {
  if (refused() || __real_posix_memalign(memory, alignment, bytes) != 0) return ENOMEM;
  counted(*memory);
  return 0;
}

void __wrap_free(void* memory) {
  if (memory != nullptr) blocks.fetch_sub(1, relaxed);
  __real_free(memory);
}

}  // extern "C"

void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  return refused(Scope::all) ? nullptr : counted(__real_malloc(std::max<std::size_t>(bytes, 1)));
}

void* operator new(std::size_t bytes) {
  void* memory = operator new(bytes, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void* operator new[](std::size_t bytes) { return operator new(bytes); }
void operator delete(void* memory) noexcept { __wrap_free(memory); }
void operator delete(void* memory, std::size_t) noexcept { __wrap_free(memory); }
void operator delete[](void* memory) noexcept { __wrap_free(memory); }
void operator delete[](void* memory, std::size_t) noexcept { __wrap_free(memory); }

void support::with_shortage(sparsa::Device device, Shortage& shortage,
                            const std::function<void()>& work) {
  std::optional<RefusingBackend> refusing;
  if (!device.is_cpu()) refusing.emplace(device);
  left = shortage.after;
  lasting = shortage.lasting;
  scope = device.is_cpu() ? Scope::all : Scope::library;
  const auto end = [&] {
    scope = Scope::nothing;
    shortage.after = left;
  };
  try {
    work();
  } catch (...) {
    end();
    throw;
  }
  end();
}

Index support::host_blocks() { return blocks; }
