#include <cstdlib>
#include <initializer_list>
#include <map>
#include <mutex>
#include <string>

#include "machine_code.hpp"
#include "runtime/driver.hpp"
#include "runtime/images.hpp"
#include "runtime/runtime.hpp"

namespace sparsa::cuda {
namespace {

/// Compiled for the same GPUs as every kernel, and quick for the driver to compile.
__global__ void probe() {}

/// Machine code also serves the later GPUs of its major version.
bool has_machine_code(int capability) {
  for (const char* variable : {"CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT"}) {
    if (std::getenv(variable) != nullptr) return false;
  }
  for (const int built : std::initializer_list<int>{SPARSA_MACHINE_CODE}) {
    if (built / 10 == capability / 10 && built <= capability) return true;
  }
  return false;
}

/// In a context of its own, since one that stayed would hold memory on a GPU that is only listed.
cudaError_t try_to_load(int device) {
  auto* const destroy = SPARSA_DRIVER(cuCtxDestroy);
  CUdevice handle = 0;
  CUcontext context = nullptr;
  // A device that is busy or full says nothing about the code.
  if (SPARSA_DRIVER(cuDeviceGet)(&handle, device) != CUDA_SUCCESS ||
      SPARSA_DRIVER(cuCtxCreate)(&context, nullptr, 0, handle) != CUDA_SUCCESS) {
    return cudaSuccess;
  }
  cudaFuncAttributes attributes{};
  const cudaError_t error = cudaFuncGetAttributes(&attributes, probe);
  cudaGetLastError();
  // That also makes the thread's earlier context current again.
  destroy(context);
  return error == cudaErrorMemoryAllocation ? cudaSuccess : error;
}

}  // namespace

void require_kernels(int device, const cudaDeviceProp& properties) {
  const int capability = properties.major * 10 + properties.minor;
  if (has_machine_code(capability)) return;
  static std::mutex mutex;
  static auto* const tried = new std::map<int, cudaError_t>;
  const std::lock_guard lock(mutex);
  if (!tried->contains(capability)) tried->emplace(capability, try_to_load(device));
  const cudaError_t error = tried->at(capability);
  if (error == cudaSuccess) return;
  throw Failure(std::string("this build of sparsa has no code that the driver can load on ") +
                properties.name + " (" + cudaGetErrorString(error) +
                "): " + (error == cudaErrorUnsupportedPtxVersion ? "update the driver, or " : "") +
                "build it again with CUDAARCHS=" + std::to_string(capability));
}

}  // namespace sparsa::cuda
