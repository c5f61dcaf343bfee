#include "device/backend.hpp"

#include <dlfcn.h>
#include <sparsa_backend_search.h>

#include <cstdlib>
#include <filesystem>
#include <mutex>

#include "device/fork.hpp"
#include "device/message.hpp"
#include "device/package_folders.hpp"

namespace sparsa::detail {
namespace {

/// Found as the library loads, since the process may later change its directory.
const std::string* const own_folder = [] {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&gpu_layer), &self);
  std::error_code ignored;
  const auto file = std::filesystem::absolute(self.dli_fname ? self.dli_fname : "", ignored);
  return new std::string(file.parent_path());
}();

std::mutex package_mutex;

std::vector<std::string>& package_folders() {
  static auto* const list = new std::vector<std::string>;
  return *list;
}

void pass_package_folders(void* library) {
  auto* const search =
      reinterpret_cast<decltype(&sparsa_backend_search)>(dlsym(library, "sparsa_backend_search"));
  if (search == nullptr) return;
  const std::lock_guard lock(package_mutex);
  for (const std::string& folder : package_folders()) search(folder.c_str());
}

GpuLayer load() {
  const char* chosen = std::getenv("SPARSA_CUDA_LAYER");
  const std::string folder = own_folder != nullptr ? *own_folder + "/" : "";
  const std::string path = chosen != nullptr ? chosen : folder + "libsparsa_cuda.so";
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) {
    return {nullptr, 0,
            join("the CUDA layer is missing (", path,
                 "), so this build runs on the CPU alone: build again with nvcc of CUDA 13 on the "
                 "path, or install a wheel that was built so")};
  }
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "sparsa_backend_table") : nullptr;
  if (entry == nullptr) return {nullptr, 0, join("the CUDA layer did not load: ", dlerror())};

  const sparsa_backend* table = reinterpret_cast<decltype(&sparsa_backend_table)>(entry)();
  if (table->version != SPARSA_BACKEND_VERSION) {
    return {nullptr, 0, join(path, " belongs to another version of sparsa")};
  }
  pass_package_folders(library);
  int count = 0;
  if (table->device_count(&count) != SPARSA_BACKEND_OK) return {table, 0, table->last_error()};
  return {table, count, count > 0 ? "" : "the NVIDIA driver shows no GPU"};
}

struct Loaded {
  GpuLayer layer = load();
  int depth = fork_depth();
  bool usable() const { return layer.device_count == 0 || depth == fork_depth(); }
};

/// Never destroyed, so that objects may be freed in any order at exit.
const Loaded& loaded() {
  static const auto* const once = new Loaded;
  return *once;
}

}  // namespace

void set_package_folders(const std::vector<std::string>& folders) {
  const std::lock_guard lock(package_mutex);
  package_folders() = folders;
}

const GpuLayer& gpu_layer() {
  if (!loaded().usable()) {
    fail<DeviceError>(
        "CUDA cannot be used in a process forked after its parent used it: start workers with "
        "spawn in place of fork, or choose the device \"cpu\"");
  }
  return loaded().layer;
}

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
