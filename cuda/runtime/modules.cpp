#include "runtime/modules.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "runtime/driver.hpp"
#include "runtime/runtime.hpp"
#include "runtime/streams.hpp"

namespace sparsa::cuda {
namespace {

int status_for(CUresult result) {
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY: return SPARSA_BACKEND_NO_MEMORY;
    case CUDA_ERROR_INVALID_VALUE:
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_INVALID_SOURCE:
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES: return SPARSA_BACKEND_BAD_INPUT;
    default: return SPARSA_BACKEND_FAILED;
  }
}

void check_driver(CUresult result, const char* doing, const char* log = "") {
  if (result == CUDA_SUCCESS) return;
  const char* cause = nullptr;
  SPARSA_DRIVER(cuGetErrorString)(result, &cause);
  throw Failure(std::string("CUDA failed while ") + doing + ": " +
                    (cause != nullptr ? cause : "an unknown error") + (*log != 0 ? "\n" : "") + log,
                status_for(result));
}

std::string function_names(CUmodule module) {
  constexpr const char* doing = "listing a module's kernels";
  unsigned count = 0;
  check_driver(SPARSA_DRIVER(cuModuleGetFunctionCount)(&count, module), doing);
  if (count == 0) return "none";
  std::vector<CUfunction> functions(count);
  check_driver(SPARSA_DRIVER(cuModuleEnumerateFunctions)(functions.data(), count, module), doing);
  std::vector<std::string> names;
  for (CUfunction function : functions) {
    const char* name = nullptr;
    check_driver(SPARSA_DRIVER(cuFuncGetName)(&name, function), doing);
    names.emplace_back(name);
  }
  std::sort(names.begin(), names.end());
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
  return list;
}

int function_attribute(CUfunction_attribute which, CUfunction function) {
  int value = 0;
  check_driver(SPARSA_DRIVER(cuFuncGetAttribute)(&value, which, function), "examining a kernel");
  return value;
}

}  // namespace

void load_module(int device, const void* image, void** module) {
  const OnDevice on(device);
  std::array<char, 3584> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
  CUmodule loaded = nullptr;
  check_driver(SPARSA_DRIVER(cuModuleLoadDataEx)(&loaded, image, options.size(), options.data(),
                                                 values.data()),
               "loading a module", log.data());
  *module = loaded;
}

void free_module(int device, void* module) {
  const OnDevice on(device);
  synchronize(device);
  check_driver(SPARSA_DRIVER(cuModuleUnload)(static_cast<CUmodule>(module)), "unloading a module");
}

void find_function(int device, void* module, const char* name, sparsa_function* function) {
  const OnDevice on(device);
  CUfunction found = nullptr;
  const CUresult result =
      SPARSA_DRIVER(cuModuleGetFunction)(&found, static_cast<CUmodule>(module), name);
  if (result == CUDA_ERROR_NOT_FOUND || result == CUDA_ERROR_INVALID_VALUE) {
    throw Failure(std::string("the module has no kernel \"") + name + "\"; it has " +
                      function_names(static_cast<CUmodule>(module)),
                  SPARSA_BACKEND_BAD_INPUT);
  }
  check_driver(result, "loading a kernel");

  // Past 48 KiB a kernel must ask for its shared memory. Asking for all costs nothing.
  const int shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device) -
                           function_attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, found);
  check_driver(SPARSA_DRIVER(cuFuncSetAttribute)(
                   found, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes),
               "reserving shared memory");
  const auto most = [device](cudaDeviceAttr which) { return attribute(which, device); };
  *function = {
      found,
      {{most(cudaDevAttrMaxGridDimX), most(cudaDevAttrMaxGridDimY), most(cudaDevAttrMaxGridDimZ)},
       {most(cudaDevAttrMaxBlockDimX), most(cudaDevAttrMaxBlockDimY),
        most(cudaDevAttrMaxBlockDimZ)},
       shared_bytes},
      function_attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, found)};
}

void parameter_size(int device, void* function, std::int64_t position, std::int64_t* bytes) {
  const OnDevice on(device);
  std::size_t offset = 0;
  std::size_t size = 0;
  const CUresult result = SPARSA_DRIVER(cuFuncGetParamInfo)(static_cast<CUfunction>(function),
                                                            position, &offset, &size);
  // The driver tells their number only by refusing the one past the last.
  if (result != CUDA_ERROR_INVALID_VALUE) check_driver(result, "examining a kernel");
  *bytes = result == CUDA_SUCCESS ? static_cast<std::int64_t>(size) : 0;
}

void launch_function(int device, void* stream, void* function, const sparsa_grid* grid,
                     const void* const* arguments) {
  const OnDevice on(device);
  const auto& [blocks, threads, shared_bytes] = *grid;
  queue_on(device, stream, [&](cudaStream_t queue) {
    check_driver(
        SPARSA_DRIVER(cuLaunchKernel)(static_cast<CUfunction>(function), blocks[0], blocks[1],
                                      blocks[2], threads[0], threads[1], threads[2], shared_bytes,
                                      queue, const_cast<void**>(arguments), nullptr),
        "launching a kernel");
  });
}

}  // namespace sparsa::cuda
