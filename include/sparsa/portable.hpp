// The caller's own kernels, written once for the CPU, CUDA and Vulkan.
//
//   struct Scale {
//     double factor;
//     double* x;
//     SPARSA_PORTABLE void operator()(sparsa::Index i) const { x[i] *= factor; }
//   };
//   SPARSA_GPU_KERNELS(Scale);
//
//   sparsa::portable::map(device, n, Scale{2, x});
//
// Such a header runs on the CPU as it is, and on a GPU once `sparsa_add_kernels(... PORTABLE ...)`
// has compiled it too. A kernel's pointers must be the device's.
#pragma once

#include <cmath>
#include <sparsa/device.hpp>
#include <sparsa/error.hpp>
#include <sparsa/shader.hpp>
#include <type_traits>
#include <typeinfo>

#ifdef __CUDACC__
/// Goes before a kernel's call operator, and before each function that it calls.
#define SPARSA_PORTABLE __host__ __device__ inline
#else
#define SPARSA_PORTABLE inline
#endif

#if defined(__CUDACC__) || defined(SPARSA_SHADER)
/// Names kernels to compile for GPUs. It stands outside any function or class.
#define SPARSA_GPU_KERNELS(...) \
  static const ::sparsa::detail::GpuKernels<__VA_ARGS__> SPARSA_DETAIL_NAME(__COUNTER__)
#define SPARSA_DETAIL_NAME(number) SPARSA_DETAIL_PASTE(sparsa_gpu_kernels_, number)
#define SPARSA_DETAIL_PASTE(a, b) a##b
#else
#define SPARSA_GPU_KERNELS(...) static_assert(true)
#endif

// Programs hold this part compiled, so it cannot change within one major version.
namespace sparsa::detail {

enum class Gather { nothing, sum, maximum };

inline constexpr int portable_threads = 256;

SPARSA_PORTABLE double gather_start(Gather gather) {
  return gather == Gather::maximum ? -HUGE_VAL : 0;
}

SPARSA_PORTABLE double gather_two(Gather gather, double a, double b) {
  if (gather != Gather::maximum) return a + b;
  return a < b || b != b ? b : a;  // NOLINT(misc-redundant-expression): a NaN wins
}

template <class K>
using KernelResult = decltype(std::declval<const K&>()(Index{}));

/// Set as the program starts, if nvcc compiled K. It returns the driver's handle for the kernel.
template <class K>
inline const void* (*gpu_handle_of)() = nullptr;

struct PortableKernel {
  const void* bytes;
  const char* type_name;
  double (*on_cpu)(const void* bytes, Index begin, Index end);
  const void* (*gpu_handle)();
};

SPARSA_API double run_portable(Device device, Index count, Gather gather,
                               const PortableKernel& kernel);

template <Gather gather, class K>
double run_portable(Device device, Index count, const K& kernel) {
  static_assert(std::is_trivially_copyable_v<K>,
                "a kernel crosses to the GPU as bytes: it may hold pointers and numbers, and no "
                "container");
  static_assert(std::is_void_v<KernelResult<K>> == (gather == Gather::nothing),
                "the kernel of a map returns nothing, and that of a sum or a maximum a number");
  const auto on_cpu = [](const void* bytes, Index begin, Index end) {
    const K local = *static_cast<const K*>(bytes);
    double total = gather_start(gather);
    for (Index i = begin; i < end; ++i) {
      if constexpr (gather == Gather::nothing) {
        local(i);
      } else {
        total = gather_two(gather, total, static_cast<double>(local(i)));
      }
    }
    return total;
  };
  return run_portable(device, count, gather, {&kernel, typeid(K).name(), on_cpu, gpu_handle_of<K>});
}

/// What a shader gets. The kernel's bytes follow.
struct alignas(32) PortableLaunch {
  Index count;
  double* totals;
  Gather gather;
  unsigned blocks;
};

#if defined(__CUDACC__) || defined(SPARSA_SHADER)
#ifdef __CUDACC__
#define SPARSA_DETAIL_DEVICE __device__
#define SPARSA_DETAIL_SHARED __shared__
#define SPARSA_DETAIL_SYNC __syncthreads
#else
#define SPARSA_DETAIL_DEVICE
#define SPARSA_DETAIL_SHARED SPARSA_SHADER_SHARED
#define SPARSA_DETAIL_SYNC shader::sync_block
#endif

/// Each block leaves its total in `totals`.
template <class K>
SPARSA_DETAIL_DEVICE void run_portable_thread(const K& kernel, const PortableLaunch& launch,
                                              unsigned block, unsigned thread) {
  const Index first = Index{block} * portable_threads + thread;
  const Index step = Index{launch.blocks} * portable_threads;
  if constexpr (std::is_void_v<KernelResult<K>>) {
    for (Index i = first; i < launch.count; i += step) kernel(i);
  } else {
    SPARSA_DETAIL_SHARED double shared[portable_threads];
    double total = gather_start(launch.gather);
    for (Index i = first; i < launch.count; i += step) {
      total = gather_two(launch.gather, total, static_cast<double>(kernel(i)));
    }
    for (unsigned half = portable_threads / 2; half > 0; half /= 2) {
      if (thread >= half && thread < 2 * half) shared[thread] = total;
      SPARSA_DETAIL_SYNC();
      if (thread < half) total = gather_two(launch.gather, total, shared[thread + half]);
    }
    if (thread == 0) launch.totals[block] = total;
  }
}
#endif

#ifdef SPARSA_SHADER
template <class K>
struct PortableArguments {
  static_assert(alignof(K) <= sizeof(PortableLaunch));
  PortableLaunch launch;
  K kernel;
};

template <class K>
void portable_shader(const char* arguments) {
  const auto& given = shader::kernel_in<PortableArguments<K>>(arguments);
  // Each thread has a copy, as with CUDA, in case of mutable members.
  K kernel = given.kernel;
  run_portable_thread(kernel, given.launch, sparsa_block(), shader::thread_in_block());
}

/// To the library, each block is one team.
template <class K>
[[gnu::used, gnu::section("sparsa_shaders")]] inline constexpr shader::Entry portable_shader_of{
    &typeid(K),
    portable_shader<K>,
    {2, sizeof(PortableLaunch) + sizeof(K), portable_threads, 0, 0, 0}};

template <class... K>
struct GpuKernels {
  GpuKernels() { (static_cast<void>(&portable_shader_of<K>), ...); }
};
#endif

#ifdef __CUDACC__
template <class K>
__global__ void __launch_bounds__(portable_threads)
    portable_entry(const K kernel, Index count, Gather gather, double* totals) {
  run_portable_thread(kernel, {count, totals, gather, gridDim.x}, blockIdx.x, threadIdx.x);
}

/// The program's CUDA runtime knows the kernel, and the library's own launches it.
template <class K>
const void* find_gpu_handle() {
  static const cudaKernel_t handle = [] {
    cudaKernel_t found = nullptr;
    const cudaError_t error = cudaGetKernel(&found, portable_entry<K>);
    if (error == cudaSuccess) return found;
    cudaGetLastError();
    throw DeviceError(std::string("CUDA failed while loading a portable kernel: ") +
                      cudaGetErrorString(error));
  }();
  return handle;
}

template <class... K>
struct GpuKernels {
  GpuKernels() { ((gpu_handle_of<K> = find_gpu_handle<K>), ...); }
};
#endif

}  // namespace sparsa::detail

// Each call takes its turn with the library's other work on the device. It throws ValueError for a
// negative count, and DeviceError on a GPU unless `compiled_for<K>(device)`.
namespace sparsa::portable {

/// Calls kernel(i) for each i below `count`, in any order and many at once. On a GPU it only queues
/// that work.
template <class K>
void map(Device device, Index count, const K& kernel) {
  detail::run_portable<detail::Gather::nothing>(device, count, kernel);
}

/// The sum of kernel(i), in double precision. The order of its additions depends only on `count`
/// and on whether the device is a GPU.
template <class K>
double sum(Device device, Index count, const K& kernel) {
  return detail::run_portable<detail::Gather::sum>(device, count, kernel);
}

/// The largest kernel(i): NaN if any is, and minus infinity if `count` is 0.
template <class K>
double maximum(Device device, Index count, const K& kernel) {
  return detail::run_portable<detail::Gather::maximum>(device, count, kernel);
}

/// Whether this program holds K's code for that device.
template <class K>
bool compiled_for(Device device) {
  if (device.backend() == Backend::vulkan) return detail::find_shader(typeid(K).name()) != nullptr;
  return device.is_cpu() || detail::gpu_handle_of<K> != nullptr;
}

/// Whether it holds K's code for a GPU, and if `devices()` lists any, for those.
template <class K>
bool compiled_for_gpu() {
  const bool for_cuda = detail::gpu_handle_of<K> != nullptr;
  if (for_cuda == (detail::find_shader(typeid(K).name()) != nullptr)) return for_cuda;
  return compiled_for<K>(devices().back());
}

}  // namespace sparsa::portable
