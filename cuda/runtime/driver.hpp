// The driver's functions. The runtime finds them, so that this layer need not link the driver.
#pragma once

#include <cuda.h>

#include <string>

#include "runtime/runtime.hpp"

namespace sparsa::cuda {

inline void* driver_symbol(const char* name) {
  constexpr unsigned cuda_13 = 13000;
  void* found = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &found, cuda_13, cudaEnableLegacyStream),
        "opening the driver");
  if (found == nullptr) throw Failure(std::string("the NVIDIA driver lacks ") + name);
  return found;
}

#define SPARSA_DRIVER(function)                                                                 \
  ([] {                                                                                         \
    static auto* const found = reinterpret_cast<decltype(function)*>(driver_symbol(#function)); \
    return found;                                                                               \
  }())

}  // namespace sparsa::cuda
