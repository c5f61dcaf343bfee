// Runs the caller's portable kernels.
#include <cxxabi.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <sparsa/portable.hpp>

#include "core/message.hpp"
#include "device/backend.hpp"
#include "device/buffer.hpp"
#include "device/cpu/launch.hpp"

namespace sparsa::detail {
namespace {

std::string readable(const char* type_name) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(type_name, nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : type_name;
}

/// Returns the totals of its parts, if it gathers any.
std::vector<double> run_on_cpu(Index count, Gather gather, const PortableKernel& kernel) {
  const cpu::Chunks chunks({count});
  std::vector<double> totals(gather == Gather::nothing ? 0 : chunks.count());
  chunks.visit([&](Index chunk, Index begin, Index end) {
    const double total = kernel.on_cpu(kernel.bytes, begin, end);
    if (gather != Gather::nothing) totals[chunk] = total;
  });
  return totals;
}

void launch_on_cuda(Device device, PortableLaunch launch, const PortableKernel& kernel) {
  const std::array<const void*, 4> arguments{kernel.bytes, &launch.count, &launch.gather,
                                             &launch.totals};
  const sparsa_grid grid{{launch.blocks, 1, 1}, {portable_threads, 1, 1}, 0};
  check_backend(device, backend_modules(device).launch_function(
                            device.index(), nullptr, const_cast<void*>(kernel.gpu_handle()), &grid,
                            arguments.data()));
}

void launch_on_vulkan(Device device, PortableLaunch launch, const PortableKernel& kernel,
                      const Shader& shader) {
  std::vector<char> bytes(shader.shape.kernel_bytes);
  std::memcpy(bytes.data(), &launch, sizeof launch);
  std::memcpy(bytes.data() + sizeof launch, kernel.bytes, bytes.size() - sizeof launch);
  const sparsa_launch shape{launch.blocks, 1, 1, nullptr, 0, 0};
  check_backend(device, backend(device).launch(device.index(), &shader, bytes.data(), &shape));
}

/// `shader` is null for CUDA.
std::vector<double> run_on_gpu(Device device, Index count, Gather gather,
                               const PortableKernel& kernel, const Shader* shader) {
  // Enough to fill a GPU, and the same on each, so that the order of additions is too.
  constexpr Index most_totals = 1024;
  const Index most_blocks = shader != nullptr ? 65535 : Index{1} << 30;
  const bool gathers = gather != Gather::nothing;
  const Index blocks =
      std::min((count - 1) / portable_threads + 1, gathers ? most_totals : most_blocks);
  const Buffer totals = gathers ? Buffer::of<double>(device, blocks) : Buffer();
  const PortableLaunch launch{count, totals.as<double>(), gather, static_cast<unsigned>(blocks)};
  shader != nullptr ? launch_on_vulkan(device, launch, kernel, *shader)
                    : launch_on_cuda(device, launch, kernel);
  return gathers ? fetch(launch.totals, device, blocks) : std::vector<double>();
}

}  // namespace

double run_portable(Device device, Index count, Gather gather, const PortableKernel& kernel) {
  if (count < 0) fail("a kernel's count must not be negative, but is ", count);
  const bool vulkan = device.backend() == Backend::vulkan;
  const Shader* const shader = vulkan ? find_shader(kernel.type_name) : nullptr;
  if (vulkan ? shader == nullptr : !device.is_cpu() && kernel.gpu_handle == nullptr) {
    fail<DeviceError>("the kernel ", readable(kernel.type_name),
                      " was not compiled for the GPU, so it cannot run on ", device.name(),
                      ": name it in SPARSA_GPU_KERNELS, give its header to sparsa_add_kernels(... "
                      "PORTABLE ...), and build where ",
                      vulkan ? "clang 22 and the other tools for Vulkan are" : "nvcc is");
  }
  double result = gather_start(gather);
  if (count == 0) return result;
  for (const double total : device.is_cpu() ? run_on_cpu(count, gather, kernel)
                                            : run_on_gpu(device, count, gather, kernel, shader)) {
    result = gather_two(gather, result, total);
  }
  return result;
}

}  // namespace sparsa::detail
