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
#include "device/numbers.hpp"
#include "device/preferred.hpp"
#include "device/survey.hpp"

namespace sparsa {

using detail::check_backend;
using detail::fail;
using detail::gpu_at;
using detail::GpuFacts;
using detail::gpus_of;
using detail::join;

namespace {

std::string cpu_model() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

/// CUDA's current GPU, or Vulkan's first that is usable. A software driver comes last, so it never
/// stands in for a GPU that is refused.
int default_index(Backend kind) {
  const std::vector<GpuFacts>& all = gpus_of(kind);
  int index = 0;
  if (kind == Backend::vulkan) {
    // Of one there is no choice, and its own error is the clearest.
    const std::vector<int> offered =
        all.size() > 1 ? detail::offer_of(kind).indices : std::vector<int>();
    if (!offered.empty()) index = offered[0];
  } else if (!all.empty()) {
    const sparsa_backend& table = *detail::gpu_layer(kind).table;
    detail::check_status(table, table.current_device(&index));
  }
  return index;
}

Device best_device() {
  const std::vector<Device> all = devices();
  if (all.size() == 1) return {};
  if (all[1].backend() == Backend::vulkan) return all[1];
  const int current = default_index(Backend::cuda);
  return gpus_of(Backend::cuda).at(current).problem.empty() ? Device::cuda(current) : all[1];
}

Device parse(std::string_view name, const char* source) {
  if (name == "cpu") return {};
  if (name == "auto") return best_device();
  for (const Backend kind : {Backend::cuda, Backend::vulkan}) {
    if (name == detail::name_of(kind)) return gpu_at(kind, default_index(kind));
    const std::string prefix = join(detail::name_of(kind), ":");
    if (!name.starts_with(prefix)) continue;
    int index = -1;
    const char* end = name.data() + name.size();
    const auto parsed = std::from_chars(name.data() + prefix.size(), end, index);
    if (parsed.ptr == end && index >= 0) return gpu_at(kind, index);
  }
  fail("unknown device ", detail::shown(name), source,
       ": use auto, cpu, cuda, cuda:N, vulkan or vulkan:N");
}

}  // namespace

Index detail::total_memory(Device device) {
  if (!device.is_cpu()) return facts_of(device).memory;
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

inline Device Device::gpu(Backend backend, int index) {
  const std::vector<GpuFacts>& all = gpus_of(backend);
  const char* const kind = detail::name_of(backend);
  const auto count = static_cast<int>(all.size());
  if (count == 0)
    fail<DeviceError>(kind,
                      " was asked for, but there is no GPU: ", detail::gpu_layer(backend).problem);
  if (index < 0 || index >= count) {
    fail<DeviceError>("there is no ", kind, ":", index, "; the last GPU is ", kind, ":", count - 1);
  }
  if (!all[index].problem.empty()) {
    fail<DeviceError>(kind, ":", index,
                      backend == Backend::vulkan ? join(", ", all[index].model, ",") : "",
                      " cannot be used: ", all[index].problem);
  }
  Device device;
  device.index_ = static_cast<std::int16_t>(index);
  device.backend_ = backend;
  return device;
}

Device Device::cuda(int index) { return gpu(Backend::cuda, index); }
Device Device::vulkan(int index) { return gpu(Backend::vulkan, index); }

std::string Device::name() const {
  return is_cpu() ? "cpu" : join(detail::name_of(backend_), ":", index_);
}

std::string Device::description() const {
  if (!is_cpu()) return detail::description_of(detail::facts_of(*this));
  const int threads = detail::thread_count();
  return join(threads, threads == 1 ? " thread" : " threads");
}

void Device::synchronize() const {
  if (!is_cpu()) check_backend(*this, detail::backend(*this).synchronize(index_));
}

Index Device::memory_in_use() const { return detail::memory_use(*this).bytes; }

void Device::release_memory() const {
  if (!is_cpu()) check_backend(*this, detail::backend(*this).release_memory(index_));
}

void Device::wait_for_stream(void* stream) const {
  if (!is_cpu()) check_backend(*this, detail::backend(*this).wait_for_stream(index_, stream));
}

void Device::signal_stream(void* stream) const {
  if (!is_cpu()) check_backend(*this, detail::backend(*this).signal_stream(index_, stream));
}

DeviceProperties device_properties(Device device) {
  if (device.is_cpu()) {
    return {cpu_model(), sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), detail::thread_count()};
  }
  const GpuFacts& gpu = detail::facts_of(device);
  return {gpu.model, gpu.memory, gpu.processors, gpu.compute_capability};
}

std::vector<Device> devices() {
  std::vector<Device> list{Device()};
  if (detail::why_gpus_are_lost(Backend::cuda) != nullptr) return list;
  for (const Backend kind : {Backend::cuda, Backend::vulkan}) {
    for (const int index : detail::offer_to_auto(kind).indices) list.push_back(gpu_at(kind, index));
    if (list.size() > 1) break;
  }
  return list;
}

std::string why_no_gpu() {
  if (const char* lost = detail::why_gpus_are_lost(Backend::cuda)) return lost;
  if (devices().size() > 1) return "";
  return join(detail::offer_to_auto(Backend::cuda).problem, "; ",
              detail::offer_to_auto(Backend::vulkan).problem);
}

}  // namespace sparsa
