#include <sys/sysinfo.h>
#include <unistd.h>

#include <charconv>
#include <fstream>
#include <sparsa/properties.hpp>

#include "core/message.hpp"
#include "core/shown.hpp"
#include "device/backend.hpp"
#include "device/buffer.hpp"
#include "device/capacity.hpp"
#include "device/cpu/parallel.hpp"
#include "device/preferred.hpp"

namespace sparsa {

using detail::backend;
using detail::check_backend;
using detail::fail;
using detail::join;

namespace {

struct GpuFacts : sparsa_gpu_facts {
  /// Why it cannot be used, if so.
  std::string problem;
};

/// Empty, so it is still safe to read after static destructors have run.
const std::vector<GpuFacts> no_gpus;

/// Asked once, since the driver takes milliseconds to describe a device.
const std::vector<GpuFacts>& gpus() {
  const int count = detail::gpu_layer().device_count;
  // Return before the static below, whose initialisation a fork may have interrupted.
  if (count == 0) return no_gpus;
  static const auto* const all = [count] {
    auto* list = new std::vector<GpuFacts>(count);
    for (int i = 0; i < count; ++i) {
      if (backend().describe(i, &(*list)[i]) != SPARSA_BACKEND_OK) {
        (*list)[i].problem = backend().last_error();
      }
    }
    return list;
  }();
  return *all;
}

std::string cpu_model() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

Device current_gpu() {
  int index = 0;
  if (!gpus().empty()) check_backend(backend().current_device(&index));
  return Device::cuda(index);
}

Device best_device() {
  const std::vector<Device> all = devices();
  if (all.size() == 1) return {};
  int current = 0;
  check_backend(backend().current_device(&current));
  return gpus().at(current).problem.empty() ? Device::cuda(current) : all[1];
}

Device parse(std::string_view name, const char* source) {
  if (name == "cpu") return {};
  if (name == "cuda") return current_gpu();
  if (name == "auto") return best_device();
  constexpr std::string_view prefix = "cuda:";
  if (name.starts_with(prefix)) {
    int index = -1;
    const char* end = name.data() + name.size();
    const auto parsed = std::from_chars(name.data() + prefix.size(), end, index);
    if (parsed.ptr == end && index >= 0) return Device::cuda(index);
  }
  fail("unknown device ", detail::shown(name), source, ": use auto, cpu, cuda or cuda:N");
}

}  // namespace

Index detail::total_memory(Device device) {
  if (!device.is_cpu()) return gpus()[device.index()].memory;
  static std::atomic<Index> host = 0;
  if (host == 0) {
    struct sysinfo system {};
    if (sysinfo(&system) != 0) return Index{1} << 60;
    host = static_cast<Index>((system.totalram + system.totalswap) * system.mem_unit);
  }
  return host;
}

const char* version() { return SPARSA_VERSION; }

Device::Device(std::string_view name) {
  const std::string_view preferred = detail::preferred_device(name);
  *this = preferred.empty() ? parse(name, "") : parse(preferred, " in SPARSA_DEVICE");
}

Device Device::cuda(int index) {
  const auto count = static_cast<int>(gpus().size());
  if (count == 0) fail<DeviceError>("cuda was asked for, but there is no GPU: ", why_no_gpu());
  if (index < 0 || index >= count) {
    fail<DeviceError>("there is no cuda:", index, "; the last GPU is cuda:", count - 1);
  }
  const std::string& problem = gpus()[index].problem;
  if (!problem.empty()) fail<DeviceError>("cuda:", index, " cannot be used: ", problem);
  Device device;
  device.index_ = static_cast<std::int16_t>(index);
  device.backend_ = Backend::cuda;
  return device;
}

std::string Device::name() const { return is_cpu() ? "cpu" : join("cuda:", index_); }

std::string Device::description() const {
  if (!is_cpu()) {
    const GpuFacts& gpu = gpus()[index_];
    return join(gpu.model, ", ", (gpu.memory + (1 << 29)) >> 30, " GiB");
  }
  const int threads = detail::thread_count();
  return join(threads, threads == 1 ? " thread" : " threads");
}

void Device::synchronize() const {
  if (!is_cpu()) check_backend(detail::backend().synchronize(index_));
}

Index Device::memory_in_use() const { return detail::memory_use(*this).bytes; }

void Device::release_memory() const {
  if (!is_cpu()) check_backend(detail::backend().release_memory(index_));
}

void Device::wait_for_stream(void* stream) const {
  if (!is_cpu()) check_backend(detail::backend().wait_for_stream(index_, stream));
}

void Device::signal_stream(void* stream) const {
  if (!is_cpu()) check_backend(detail::backend().signal_stream(index_, stream));
}

DeviceProperties device_properties(Device device) {
  if (device.is_cpu()) {
    return {cpu_model(), sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), detail::thread_count()};
  }
  const GpuFacts& gpu = gpus()[device.index()];
  return {gpu.model, gpu.memory, gpu.processors, gpu.compute_capability};
}

std::vector<Device> devices() {
  std::vector<Device> list{Device()};
  if (detail::why_gpus_are_lost() != nullptr) return list;
  for (int i = 0; i < static_cast<int>(gpus().size()); ++i) {
    if (gpus()[i].problem.empty()) list.push_back(Device::cuda(i));
  }
  return list;
}

std::string why_no_gpu() {
  if (const char* lost = detail::why_gpus_are_lost()) return lost;
  if (gpus().empty()) return detail::gpu_layer().problem;
  return devices().size() > 1 ? "" : gpus().front().problem;
}

}  // namespace sparsa
