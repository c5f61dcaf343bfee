// Runs the caller's portable kernels.
#include <cxxabi.h>

#include <array>
#include <cstdlib>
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

std::vector<double> run_on_gpu(Device device, Index count, Gather gather,
                               const PortableKernel& kernel) {
  // Enough to fill a GPU, and the same on each, so that the order of additions is too.
  constexpr Index most_totals = 1024;
  const bool gathers = gather != Gather::nothing;
  const Index blocks =
      std::min((count - 1) / portable_threads + 1, gathers ? most_totals : Index{1} << 30);
  const Buffer totals = gathers ? Buffer::of<double>(device, blocks) : Buffer();
  const double* address = totals.as<double>();
  const std::array<const void*, 4> arguments{kernel.bytes, &count, &gather, &address};
  const sparsa_grid grid{{blocks, 1, 1}, {portable_threads, 1, 1}, 0};
  const sparsa_backend_modules& layer = backend_modules();
  check_backend(layer.launch_function(
      device.index(), nullptr, const_cast<void*>(kernel.gpu_handle()), &grid, arguments.data()));
  return gathers ? fetch(address, device, blocks) : std::vector<double>();
}

}  // namespace

double run_portable(Device device, Index count, Gather gather, const PortableKernel& kernel) {
  if (count < 0) fail("a kernel's count must not be negative, but is ", count);
  if (!device.is_cpu() && kernel.gpu_handle == nullptr) {
    fail<DeviceError>("the kernel ", readable(kernel.type_name),
                      " was not compiled for the GPU, so it cannot run on ", device.name(),
                      ": name it in SPARSA_GPU_KERNELS, give its header to sparsa_add_kernels(... "
                      "PORTABLE ...), and build where nvcc is");
  }
  double result = gather_start(gather);
  if (count == 0) return result;
  for (const double total : device.is_cpu() ? run_on_cpu(count, gather, kernel)
                                            : run_on_gpu(device, count, gather, kernel)) {
    result = gather_two(gather, result, total);
  }
  return result;
}

}  // namespace sparsa::detail
