#include "device/early_start.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <optional>
#include <sparsa/device.hpp>

#include "core/fork.hpp"
#include "device/handle.hpp"

namespace sparsa::detail {
namespace {

void* start_gpu(void* /*unused*/) {
  try {
    // Of several GPUs the caller may yet choose any, and a context holds memory on its own.
    const std::vector<Device> all = devices();
    if (all.size() == 2 &&
        (all[1].backend() == Backend::vulkan || gpu_layer(Backend::cuda).device_count == 1))
      context_of(all[1]);
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
  return nullptr;
}

class GpuStarter {
 public:
  GpuStarter() {
    if (pthread_t made{}; pthread_create(&made, nullptr, start_gpu, nullptr) == 0) thread_ = made;
  }
  GpuStarter(const GpuStarter&) = delete;
  GpuStarter& operator=(const GpuStarter&) = delete;
  ~GpuStarter() {
    // A forked child lacks the thread.
    if (thread_ && depth_ == fork_depth()) pthread_join(*thread_, nullptr);
  }

 private:
  std::optional<pthread_t> thread_;
  int depth_ = fork_depth();
};

}  // namespace

void start_gpu_in_background() {
  if (syscall(SYS_gettid) != getpid()) return;
  // At exit, the main thread's objects end before any static one, even those of CUDA's libraries,
  // which load later than this.
  thread_local const GpuStarter starter;
}

}  // namespace sparsa::detail
