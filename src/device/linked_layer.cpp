// The static library has this in place of device/opened_layer.cpp.
#include "device/layer_entry.hpp"

sparsa::detail::LayerEntry sparsa::detail::find_layer() {
#ifdef SPARSA_HAS_CUDA_LAYER
  return {sparsa_backend_table(), sparsa_backend_search, ""};
#else
  return {.problem =
              "the CUDA layer is missing from this static library, so it runs on the CPU alone: "
              "build it again with nvcc of CUDA 13 on the path"};
#endif
}
