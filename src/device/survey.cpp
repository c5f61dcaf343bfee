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

Offer offer_of(Backend kind) {
  // Whoever hides GPUs from CUDA does not want them found in another way.
  if (kind == Backend::vulkan && std::getenv("CUDA_VISIBLE_DEVICES") != nullptr) {
    return {{}, "Vulkan is not tried, since CUDA_VISIBLE_DEVICES is set"};
  }
  if (const char* lost = why_gpus_are_lost(kind)) return {{}, lost};
  const std::vector<GpuFacts>& all = gpus_of(kind);
  if (all.empty()) return {{}, gpu_layer(kind).problem};
  Offer offer;
  for (int i = 0; i < std::ssize(all); ++i) {
    if (all[i].problem.empty() && all[i].is_software == 0) offer.indices.push_back(i);
  }
  if (!offer.indices.empty()) return offer;
  const GpuFacts& first = all.front();
  if (kind == Backend::cuda) return {{}, first.problem};
  return {{},
          join("vulkan:0, ", first.model,
               first.is_software != 0 ? ", is a software driver"
                                      : ", cannot be used: " + first.problem)};
}

std::vector<SurveyedDevice> survey_gpus() {
  std::vector<SurveyedDevice> found;
  for (const Backend kind : {Backend::cuda, Backend::vulkan}) {
    const char* const lost = why_gpus_are_lost(kind);
    if (lost != nullptr || gpus_of(kind).empty()) {
      found.push_back({name_of(kind), "", "", lost != nullptr ? lost : gpu_layer(kind).problem});
      continue;
    }
    for (int index = 0; const GpuFacts& gpu : gpus_of(kind)) {
      found.push_back(
          {join(name_of(kind), ":", index++), description_of(gpu), gpu.driver, gpu.problem});
    }
  }
  return found;
}

}  // namespace sparsa::detail
