#include "device/backend.hpp"

#include <array>
#include <atomic>

#include "core/fork.hpp"
#include "core/message.hpp"
#include "core/object_lock.hpp"
#include "device/layer_entry.hpp"
#include "device/numbers.hpp"
#include "device/package_folders.hpp"

namespace sparsa::detail {
namespace {

ObjectLock package_mutex;

std::vector<std::string>& named_folders() {
  static auto* const list = new std::vector<std::string>;
  return *list;
}

GpuLayer load(Backend kind) {
  const LayerEntry entry = find_layer(kind);
  const sparsa_backend* table = entry.table;
  if (table == nullptr) return {nullptr, 0, entry.problem};
  if (entry.search != nullptr) {
    for (const std::string& folder : package_folders()) entry.search(folder.c_str());
  }
  int count = 0;
  if (table->device_count(&count) != SPARSA_BACKEND_OK) return {table, 0, table->last_error()};
  return {table, count, count > 0 ? "" : "the driver shows no GPU"};
}

const char* lost_to_fork(Backend kind) {
#define SPARSA_AFTER_FORK                                                                      \
  " cannot be used in a process forked after its parent used it: start workers with spawn in " \
  "place of fork, or choose the device \"cpu\""
  return kind == Backend::cuda ? "CUDA" SPARSA_AFTER_FORK : "Vulkan" SPARSA_AFTER_FORK;
#undef SPARSA_AFTER_FORK
}

struct Loaded {
  GpuLayer layer;
  int depth = fork_depth();
  bool usable() const { return layer.device_count == 0 || depth == fork_depth(); }
};

/// Never destroyed, so that objects may be freed in any order at exit. Not function-local statics:
/// a child forked during their initialisation would deadlock on the guard.
std::array<std::atomic<const Loaded*>, 2> loaded_layers{};
std::array<ObjectLock, 2> loading;

const Loaded& loaded(Backend kind) {
  const int which = layer_number(kind);
  std::atomic<const Loaded*>& slot = loaded_layers[which];
  if (const Loaded* known = slot) return *known;
  const std::lock_guard lock(loading[which]);
  if (slot == nullptr) {
    slot = new Loaded{loading[which].is_orphaned() ? GpuLayer{nullptr, 0, lost_to_fork(kind)}
                                                   : load(kind)};
  }
  return *slot;
}

template <class Part>
const Part& offered(Device gpu, const Part* sparsa_backend::*part, const char* what) {
  if (backend(gpu).*part == nullptr) fail<DeviceError>(gpu.name(), " does not support ", what);
  return *(backend(gpu).*part);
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

const GpuLayer& gpu_layer(Backend kind) {
  const Loaded& known = loaded(kind);
  if (!known.usable()) fail<DeviceError>(lost_to_fork(kind));
  return known.layer;
}

const sparsa_backend_executions& backend_executions(Device gpu) {
  return offered(gpu, &sparsa_backend::executions, "execution contexts");
}

const sparsa_backend_streams& backend_streams(Device gpu) {
  return offered(gpu, &sparsa_backend::streams, "streams and events");
}

const sparsa_backend_modules& backend_modules(Device gpu) {
  return offered(gpu, &sparsa_backend::modules, "modules, which hold CUDA code");
}

const sparsa_backend_vendor& backend_vendor(Device gpu) {
  return offered(gpu, &sparsa_backend::vendor, "the vendor's libraries");
}

const char* why_gpus_are_lost(Backend kind) {
  return loaded(kind).usable() ? nullptr : lost_to_fork(kind);
}

const sparsa_backend* backend_if_usable(Device gpu) noexcept {
  const Loaded& known = loaded(gpu.backend());
  return known.usable() ? known.layer.table : nullptr;
}

void check_status(const sparsa_backend& table, int status) {
  if (status == SPARSA_BACKEND_OK) return;
  if (status == SPARSA_BACKEND_NO_MEMORY) fail<MemoryError>(table.last_error());
  if (status == SPARSA_BACKEND_BAD_INPUT) fail(table.last_error());
  fail<DeviceError>(table.last_error());
}

}  // namespace sparsa::detail
