#include "device/backend.hpp"

#include <atomic>

#include "core/fork.hpp"
#include "core/message.hpp"
#include "core/object_lock.hpp"
#include "device/layer_entry.hpp"
#include "device/package_folders.hpp"

namespace sparsa::detail {
namespace {

ObjectLock package_mutex;

std::vector<std::string>& named_folders() {
  static auto* const list = new std::vector<std::string>;
  return *list;
}

GpuLayer load() {
  const LayerEntry entry = find_layer();
  const sparsa_backend* table = entry.table;
  if (table == nullptr) return {nullptr, 0, entry.problem};
  if (entry.search != nullptr) {
    for (const std::string& folder : package_folders()) entry.search(folder.c_str());
  }
  int count = 0;
  if (table->device_count(&count) != SPARSA_BACKEND_OK) return {table, 0, table->last_error()};
  return {table, count, count > 0 ? "" : "the NVIDIA driver shows no GPU"};
}

constexpr const char* lost_to_fork =
    "CUDA cannot be used in a process forked after its parent used it: start workers with spawn in "
    "place of fork, or choose the device \"cpu\"";

struct Loaded {
  GpuLayer layer;
  int depth = fork_depth();
  bool usable() const { return layer.device_count == 0 || depth == fork_depth(); }
};

/// Never destroyed, so that objects may be freed in any order at exit. Not a function-local static:
/// a child forked during its initialisation would deadlock on the guard.
std::atomic<const Loaded*> loaded_layer = nullptr;
ObjectLock loading;

const Loaded& loaded() {
  if (const Loaded* known = loaded_layer) return *known;
  const std::lock_guard lock(loading);
  if (loaded_layer == nullptr) {
    loaded_layer = new Loaded{loading.is_orphaned() ? GpuLayer{nullptr, 0, lost_to_fork} : load()};
  }
  return *loaded_layer;
}

template <class Part>
const Part& offered(const Part* part, const char* what) {
  if (part == nullptr) fail<DeviceError>("the back end of this GPU does not support ", what);
  return *part;
}

}  // namespace

void set_package_folders(const std::vector<std::string>& folders) {
  const std::lock_guard lock(package_mutex);
  named_folders() = folders;
}

std::vector<std::string> package_folders() {
  const std::lock_guard lock(package_mutex);
  return named_folders();
}

const GpuLayer& gpu_layer() {
  if (!loaded().usable()) fail<DeviceError>(lost_to_fork);
  return loaded().layer;
}

const sparsa_backend_executions& backend_executions() {
  return offered(backend().executions, "execution contexts");
}

const sparsa_backend_streams& backend_streams() {
  return offered(backend().streams, "streams and events");
}

const sparsa_backend_modules& backend_modules() {
  return offered(backend().modules, "kernels of your own");
}

const sparsa_backend_vendor& backend_vendor() {
  return offered(backend().vendor,
                 "the vendor's libraries, which gemv, gemm and algorithm=\"vendor\" need");
}

const char* why_gpus_are_lost() { return loaded().usable() ? nullptr : lost_to_fork; }

const sparsa_backend* backend_if_usable() noexcept {
  return loaded().usable() ? loaded().layer.table : nullptr;
}

void check_backend(int status) {
  if (status == SPARSA_BACKEND_OK) return;
  if (status == SPARSA_BACKEND_NO_MEMORY) fail<MemoryError>(backend().last_error());
  if (status == SPARSA_BACKEND_BAD_INPUT) fail(backend().last_error());
  fail<DeviceError>(backend().last_error());
}

}  // namespace sparsa::detail
