#include "device/survey.hpp"

#include <cstdlib>

#include "core/message.hpp"
#include "device/backend.hpp"

namespace sparsa::detail {
namespace {

/// Empty, so it is still safe to read after static destructors have run.
const std::vector<GpuFacts> no_gpus;

template <Backend kind>
const std::vector<GpuFacts>& described_once(const GpuLayer& layer) {
  static const auto* const all = [&] {
    auto* list = new std::vector<GpuFacts>(layer.device_count);
    for (int i = 0; i < layer.device_count; ++i) {
      if (layer.table->describe(i, &(*list)[i]) != SPARSA_BACKEND_OK)
        (*list)[i].problem = layer.table->last_error();
    }
    return list;
  }();
  return *all;
}

std::string problem_of(Backend kind, int index) {
  const std::string& known = gpus_of(kind)[index].problem;
  if (!known.empty() || kind == Backend::cuda) return known;
  const sparsa_backend& table = *gpu_layer(kind).table;
  std::uint64_t context = 0;
  return table.context_id(index, &context) == SPARSA_BACKEND_OK ? "" : table.last_error();
}

}  // namespace

const std::vector<GpuFacts>& gpus_of(Backend kind) {
  const GpuLayer& layer = gpu_layer(kind);
  // Return before the static, whose initialisation a fork may have interrupted.
  if (layer.device_count == 0) return no_gpus;
  return kind == Backend::cuda ? described_once<Backend::cuda>(layer)
                               : described_once<Backend::vulkan>(layer);
}

const char* name_of(Backend kind) { return kind == Backend::cuda ? "cuda" : "vulkan"; }

std::string description_of(const GpuFacts& gpu) {
  return gpu.memory == 0 ? gpu.model
                         : join(gpu.model, ", ", (gpu.memory + (1 << 29)) >> 30, " GiB");
}

bool is_software(Device device) {
  return !device.is_cpu() && facts_of(device).standing == SPARSA_GPU_SOFTWARE;
}

Offer offer_of(Backend kind) {
  if (const char* lost = why_gpus_are_lost(kind)) return {{}, lost};
  const std::vector<GpuFacts>& all = gpus_of(kind);
  if (all.empty()) return {{}, gpu_layer(kind).problem};
  Offer offer;
  for (int i = 0; i < std::ssize(all) && all[i].standing <= SPARSA_GPU_INTEGRATED; ++i) {
    if (!offer.indices.empty() && all[i].standing != all[offer.indices[0]].standing) break;
    if (problem_of(kind, i).empty()) offer.indices.push_back(i);
  }
  if (!offer.indices.empty()) return offer;
  if (kind == Backend::cuda) return {{}, all[0].problem};
  const bool software = all[0].standing == SPARSA_GPU_SOFTWARE;
  return {{},
          join("vulkan:0, ", all[0].model,
               software ? ", is a software driver" : ", cannot be used: " + problem_of(kind, 0))};
}

Offer offer_to_auto(Backend kind) {
  // Whoever hides GPUs from CUDA does not want them found in another way.
  if (kind == Backend::vulkan && std::getenv("CUDA_VISIBLE_DEVICES") != nullptr) {
    return {{}, "Vulkan is not tried, since CUDA_VISIBLE_DEVICES is set"};
  }
  return offer_of(kind);
}

std::vector<SurveyedDevice> survey_gpus() {
  std::vector<SurveyedDevice> found;
  for (const Backend kind : {Backend::cuda, Backend::vulkan}) {
    const char* const lost = why_gpus_are_lost(kind);
    if (lost != nullptr || gpus_of(kind).empty()) {
      found.push_back({name_of(kind), "", "", lost != nullptr ? lost : gpu_layer(kind).problem});
      continue;
    }
    for (int i = 0; i < std::ssize(gpus_of(kind)); ++i) {
      const GpuFacts& gpu = gpus_of(kind)[i];
      found.push_back(
          {join(name_of(kind), ":", i), description_of(gpu), gpu.driver, problem_of(kind, i)});
    }
  }
  return found;
}

}  // namespace sparsa::detail
