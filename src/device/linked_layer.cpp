// The static library has this in place of device/opened_layer.cpp.
#include "device/layer_entry.hpp"

/// The Vulkan layer's sparsa_backend_table, which cmake/Static.cmake renames.
extern "C" const sparsa_backend* sparsa_vulkan_table();

sparsa::detail::LayerEntry sparsa::detail::find_layer(Backend kind) {
  if (kind == Backend::vulkan) {
#ifdef SPARSA_HAS_VULKAN_LAYER
    return {sparsa_vulkan_table(), nullptr, ""};
#else
    return {.problem =
                "the Vulkan layer is missing from this static library: build it again with "
                "-DSPARSA_VULKAN=ON"};
#endif
  }
#ifdef SPARSA_HAS_CUDA_LAYER
  return {sparsa_backend_table(), sparsa_backend_search, ""};
#else
  return {.problem =
              "the CUDA layer is missing from this static library: build it again with nvcc of "
              "CUDA 13 on the path"};
#endif
}
