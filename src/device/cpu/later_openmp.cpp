#include "device/cpu/later_openmp.hpp"

#include <dlfcn.h>
#include <omp.h>

#include <atomic>

#include "core/library_of.hpp"

namespace sparsa::detail {
namespace {

std::atomic<const OpenmpRuntime*> found = nullptr;

template <class Function>
bool bind(Function*& function, const char* name, const void* library) {
  void* const symbol = dlsym(RTLD_DEFAULT, name);
  function = reinterpret_cast<Function*>(symbol);
  return symbol != nullptr && library_of(symbol) == library;
}

}  // namespace

const OpenmpRuntime* later_openmp() { return found.load(std::memory_order_acquire); }

const OpenmpRuntime* find_later_openmp() {
  if (const OpenmpRuntime* known = later_openmp()) return known;
  const void* const first = dlsym(RTLD_DEFAULT, "omp_get_max_threads");
  if (first == nullptr || first == reinterpret_cast<void*>(&omp_get_max_threads)) return nullptr;

  const void* const library = library_of(first);
  OpenmpRuntime runtime{};
  if (!bind(runtime.parallel, "GOMP_parallel", library) ||
      !bind(runtime.max_threads, "omp_get_max_threads", library) ||
      !bind(runtime.team_size, "omp_get_num_threads", library) ||
      !bind(runtime.thread_number, "omp_get_thread_num", library)) {
    return nullptr;
  }
  static const OpenmpRuntime kept = runtime;
  found.store(&kept, std::memory_order_release);
  return &kept;
}

}  // namespace sparsa::detail
