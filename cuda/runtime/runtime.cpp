#include "runtime/runtime.hpp"

#include <array>
#include <cstdio>
#include <limits>
#include <map>
#include <memory>
#include <mutex>

#include "runtime/driver.hpp"
#include "runtime/execution.hpp"
#include "runtime/images.hpp"
#include "runtime/streams.hpp"

namespace sparsa::cuda {
namespace {

/// Called under the lock on the contexts.
cudaMemPool_t pool_of(int device) {
  static std::array<cudaMemPool_t, max_devices> pools{};
  cudaMemPool_t& pool = pools.at(device);
  if (pool != nullptr || attribute(cudaDevAttrMemoryPoolsSupported, device) == 0) return pool;
  // A private pool, since raising the default pool's threshold would affect the whole process.
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  check(cudaMemPoolCreate(&pool, &properties), "creating a memory pool");
  std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep),
        "configuring the memory pool");
  return pool;
}

std::unique_ptr<Context> make_context(int device, std::uint32_t number) {
  auto context = std::make_unique<Context>();
  context->device = device;
  context->multiprocessors = attribute(cudaDevAttrMultiProcessorCount, device);
  context->number = number;
  context->pool = pool_of(device);
  context->scratch = Scratch::make(cudaStreamLegacy);
  check(cudaEventCreateWithFlags(&context->ordering, cudaEventDisableTiming), "creating an event");
  return context;
}

/// The calling thread's; null if it has none yet.
CUcontext current_context() {
  CUcontext context = nullptr;
  return SPARSA_DRIVER(cuCtxGetCurrent)(&context) == CUDA_SUCCESS ? context : nullptr;
}

/// Whether the context is lost for good, as it is after a kernel's fault.
bool is_sticky(cudaError_t error) {
  return error == cudaErrorIllegalAddress || error == cudaErrorLaunchTimeout ||
         error == cudaErrorAssert ||
         (error >= cudaErrorHardwareStackError && error <= cudaErrorLaunchFailure);
}

}  // namespace

void check(cudaError_t error, const char* doing) {
  if (error == cudaSuccess) return;
  cudaGetLastError();
  throw Failure(
      std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(error) +
          (is_sticky(error)
               ? "; an earlier kernel may be the cause, and this process cannot use the GPU again"
               : ""),
      error == cudaErrorMemoryAllocation ? SPARSA_BACKEND_NO_MEMORY : SPARSA_BACKEND_FAILED);
}

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "reading a device's attributes");
  return value;
}

std::unique_ptr<Scratch> Scratch::make(cudaStream_t stream) {
  auto made = std::make_unique<Scratch>();
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating scratch memory");
  made->place(memory, stream);
  check(cudaHostAlloc(&memory, gpu::max_totals * sizeof(double), cudaHostAllocMapped),
        "allocating pinned memory");
  made->mailbox = static_cast<double*>(memory);
  return made;
}

void Scratch::place(void* memory, cudaStream_t stream) {
  partials = static_cast<double*>(memory);
  arrivals = reinterpret_cast<unsigned*>(partials + gpu::partial_doubles);
  check(cudaMemsetAsync(arrivals, 0, sizeof(unsigned), stream), "clearing scratch memory");
}

OnDevice::OnDevice(int device) : device_(device) {
  // Call the runtime before the driver, since it fails cleanly while the process exits.
  int current = 0;
  check(cudaGetDevice(&current), "finding the current device");
  previous_ = current_context();
  const bool on_it = previous_ != nullptr && current == device;
  if (on_it && identify_context()) return;
  // A thread without a context is on device 0 by default, so that device's context may stay
  // current.
  if (!on_it && (previous_ != nullptr || device != 0)) restore_ = SPARSA_DRIVER(cuCtxSetCurrent);
  try {
    enter();
  } catch (...) {
    if (restore_ != nullptr) restore_(previous_);
    throw;
  }
}

/// It fails for a context that was reset or destroyed, which stays current all the same.
bool OnDevice::identify_context() {
  return SPARSA_DRIVER(cuCtxGetId)(nullptr, &context_id_) == CUDA_SUCCESS;
}

void OnDevice::enter() {
  check(cudaSetDevice(device_), "selecting a device");
  if (identify_context()) return;
  // After a reset, the runtime promises a new context only to a call that needs one.
  check(cudaFree(nullptr), "starting a device");
  if (!identify_context()) throw Failure("CUDA has no context on cuda:" + std::to_string(device_));
}

OnDevice::~OnDevice() {
  // cudaSetDevice would make a context on device 0 in every process that works on another.
  if (restore_ != nullptr) restore_(previous_);
}

const Context& OnDevice::context() const {
  thread_local std::uint64_t latest_id = 0;
  thread_local const Context* latest = nullptr;
  if (latest != nullptr && latest_id == context_id_) return *latest;

  static std::mutex mutex;
  static auto* const contexts = new std::map<std::uint64_t, std::unique_ptr<const Context>>;
  const std::lock_guard lock(mutex);
  if (!contexts->contains(context_id_)) {
    contexts->emplace(context_id_, make_context(device_, contexts->size() + 1));
  }
  latest_id = context_id_;
  latest = contexts->at(context_id_).get();
  return *latest;
}

Capture& capture() {
  thread_local Capture mine;
  return mine;
}

void device_count(int* count) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) throw Failure("no NVIDIA driver is installed");
  const cudaError_t error = cudaGetDeviceCount(count);
  if (error == cudaErrorInsufficientDriver) {
    throw Failure("the NVIDIA driver serves CUDA " + std::to_string(driver / 1000) +
                  ", and CUDA 13 needs driver 580 or later");
  }
  if (error == cudaErrorNoDevice) {
    throw Failure("the NVIDIA driver shows no GPU (is CUDA_VISIBLE_DEVICES set?)");
  }
  if (error == cudaErrorInitializationError) {
    throw Failure(
        "CUDA did not start; if this process was forked after its parent used CUDA, start workers "
        "with spawn in place of fork");
  }
  check(error, "counting devices");
  if (*count > max_devices) *count = max_devices;
}

void current_device(int* device) {
  check(cudaGetDevice(device), "finding the current device");
  // The runtime may remember a device whose context `OnDevice` has since taken away.
  if (*device != 0 && current_context() == nullptr) *device = 0;
}

void describe(int device, sparsa_gpu_facts* facts) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "reading a device's properties");
  std::snprintf(facts->model, sizeof facts->model, "%s", properties.name);
  int driver = 0;
  cudaDriverGetVersion(&driver);
  std::snprintf(facts->driver, sizeof facts->driver, "NVIDIA, CUDA %d.%d", driver / 1000,
                driver % 1000 / 10);
  facts->compute_capability = properties.major * 10 + properties.minor;
  if (facts->compute_capability < 75) {
    throw Failure(std::string(properties.name) + " is older than the GPUs that CUDA 13 serves");
  }
  require_kernels(device, properties);
  facts->memory = static_cast<std::int64_t>(properties.totalGlobalMem);
  facts->processors = properties.multiProcessorCount;
}

void context_id(int device, std::uint64_t* id) { *id = OnDevice(device).context_id(); }

void synchronize(int device) {
  const OnDevice on(device);
  require_uncaptured(device);
  join_streams(device);
  check(cudaStreamSynchronize(stream(device)), "waiting for the device");
}

void begin_capture(int device, const int* running) {
  const OnDevice on(device);
  require_uncaptured(device);
  scratch_for(on, device);
  // A default stream cannot be captured, and a blocking one would forbid other threads to use it.
  cudaStream_t queue = nullptr;
  check(cudaStreamCreateWithFlags(&queue, cudaStreamNonBlocking), "creating a stream");
  const cudaError_t error = cudaStreamBeginCapture(queue, cudaStreamCaptureModeThreadLocal);
  if (error != cudaSuccess) cudaStreamDestroy(queue);
  check(error, "starting to record");
  capture() = {queue, running, 0};
}

void end_capture(int device, void** made) {
  cudaStream_t queue = stream(device);
  capture() = {};
  const OnDevice on(device);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaError_t error = cudaStreamEndCapture(queue, &graph);
  if (error == cudaSuccess) error = cudaGraphInstantiate(&executable, graph, 0);
  if (graph != nullptr) cudaGraphDestroy(graph);
  cudaStreamDestroy(queue);
  if (error == cudaErrorStreamCaptureInvalidated) {
    cudaGetLastError();
  } else {
    check(error, "recording a graph");
  }
  *made = executable;
}

void replay(int device, void* graph) {
  const OnDevice on(device);
  check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph), stream(device)), "replaying a graph");
}

void free_graph(int device, void* graph) {
  const OnDevice on(device);
  check(cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(graph)), "freeing a graph");
}

}  // namespace sparsa::cuda
