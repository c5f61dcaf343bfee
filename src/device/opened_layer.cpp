// The shared library opens the GPUs' layers, which lie beside it.
#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "core/message.hpp"
#include "device/layer_entry.hpp"

namespace sparsa::detail {
namespace {

/// Found as the library loads, since the process may later change its directory.
const std::string* const own_folder = [] {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&find_layer), &self);
  std::error_code ignored;
  const auto file = std::filesystem::absolute(self.dli_fname ? self.dli_fname : "", ignored);
  return new std::string(file.parent_path());
}();

}  // namespace

LayerEntry find_layer(Backend kind) {
  const bool cuda = kind == Backend::cuda;
  const char* chosen = std::getenv(cuda ? "SPARSA_CUDA_LAYER" : "SPARSA_VULKAN_LAYER");
  const std::string folder = own_folder != nullptr ? *own_folder + "/" : "";
  const std::string path =
      chosen != nullptr ? chosen : folder + (cuda ? "libsparsa_cuda.so" : "libsparsa_vulkan.so");
  const char* const layer = cuda ? "the CUDA layer" : "the Vulkan layer";
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) {
    return {.problem = join(layer, " is missing (", path, "): build again with ",
                            cuda ? "nvcc of CUDA 13 on the path" : "-DSPARSA_VULKAN=ON",
                            ", or install a wheel that was built so")};
  }
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "sparsa_backend_table") : nullptr;
  if (entry == nullptr) return {.problem = join(layer, " did not load: ", dlerror())};

  const sparsa_backend* table = reinterpret_cast<decltype(&sparsa_backend_table)>(entry)();
  if (table->version != SPARSA_BACKEND_VERSION) {
    return {.problem = join(path, " belongs to another version of sparsa")};
  }
  void* search = dlsym(library, "sparsa_backend_search");
  return {table, reinterpret_cast<decltype(&sparsa_backend_search)>(search), ""};
}

}  // namespace sparsa::detail
