// What the layers say of their GPUs.
#pragma once

#include <sparsa_backend.h>

#include <sparsa/device.hpp>
#include <string>
#include <vector>

namespace sparsa::detail {

struct GpuFacts : sparsa_gpu_facts {
  /// Why it cannot be used, if so.
  std::string problem;
};

/// Asked once, since a driver takes milliseconds to describe a device.
const std::vector<GpuFacts>& gpus_of(Backend kind);
inline const GpuFacts& facts_of(Device gpu) { return gpus_of(gpu.backend())[gpu.index()]; }

/// "cuda" or "vulkan".
const char* name_of(Backend kind);
/// The model and its memory.
std::string description_of(const GpuFacts& gpu);

/// The GPUs of a layer that are taken without their number, and why there is none. Vulkan's are
/// opened, since only that shows whether they work.
struct Offer {
  std::vector<int> indices;
  std::string problem;
};
Offer offer_of(Backend kind);
/// Those of them that "auto" may take.
Offer offer_to_auto(Backend kind);

struct SurveyedDevice {
  std::string name;
  std::string description;
  std::string driver;
  std::string problem;
};

SPARSA_API bool is_software(Device device);

/// Every GPU of both layers, usable or not. A layer that has none is listed under its own name.
SPARSA_API std::vector<SurveyedDevice> survey_gpus();

}  // namespace sparsa::detail
