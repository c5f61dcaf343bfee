#include "runtime/pipelines.hpp"

#include <zlib.h>

#include <sstream>

namespace sparsa::vulkan {
namespace {

std::string identity_of(const VkPhysicalDeviceProperties& properties) {
  std::ostringstream text;
  text << std::hex << properties.vendorID << '-' << properties.deviceID << '-';
  for (const int byte : properties.pipelineCacheUUID) text << byte / 16 << byte % 16;
  return text.str();
}

std::string name_of(const Shader& shader, const Variant& variant) {
  std::ostringstream text;
  text << std::hex << shader.hash << '-' << variant.lockstep;
  for (const std::uint32_t value : variant.constants) text << '-' << value;
  return text.str();
}

/// A shader may ask for this only where the device offers it, so it is added here.
void keep_subnormal_numbers(std::vector<std::uint32_t>& words, std::uint32_t bits) {
  // SPIR-V's numbers. An instruction starts with its length and its opcode, in 16 bits each.
  enum : std::uint32_t {
    header = 5,
    execution_mode = 16,
    capability = 17,
    preserves = 4459,
    can_preserve = 4464
  };
  auto mode = words.begin() + header;
  while ((*mode & 0xffff) != execution_mode) mode += *mode >> 16;
  const std::uint32_t function = mode[1];
  words.insert(mode, {4 << 16 | execution_mode, function, preserves, bits});
  words.insert(words.begin() + header, {2 << 16 | capability, can_preserve});
}

}  // namespace

Pipelines::Pipelines(const Adapter& adapter, VkDevice device)
    : set_layout(device),
      layout(device),
      adapter_(adapter),
      device_(device),
      disk_(identity_of(adapter.properties)) {
  const VkDescriptorSetLayoutBinding arguments{
      .descriptorType = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC,
      .descriptorCount = 1,
      .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
  const VkDescriptorSetLayoutCreateInfo set{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = 1,
      .pBindings = &arguments};
  check(vk().CreateDescriptorSetLayout(device, &set, nullptr, set_layout.place()),
        "opening a device");
  const VkPipelineLayoutCreateInfo whole{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1,
                                         .pSetLayouts = set_layout.place()};
  check(vk().CreatePipelineLayout(device, &whole, nullptr, layout.place()), "opening a device");
}

VkPipeline Pipelines::find(const Shader& shader, const Variant& variant) {
  Pipeline& pipeline = made_.try_emplace({shader.hash, variant}, device_).first->second;
  if (pipeline == VK_NULL_HANDLE) make(shader, variant, pipeline);
  return pipeline;
}

std::vector<std::uint32_t> Pipelines::words_of(const detail::ShaderCode& code) const {
  std::vector<std::uint32_t> words(code.words);
  uLongf bytes = 4 * words.size();
  if (uncompress(reinterpret_cast<Bytef*>(words.data()), &bytes,
                 reinterpret_cast<const Bytef*>(code.bytes), code.size) != Z_OK) {
    throw Failure("a shader could not be unpacked");
  }
  if (adapter_.keeps_subnormal[0]) keep_subnormal_numbers(words, 32);
  if (adapter_.keeps_subnormal[1]) keep_subnormal_numbers(words, 64);
  return words;
}

void Pipelines::make(const Shader& shader, const Variant& variant, Pipeline& made) const {
  const std::vector<std::uint32_t> words =
      words_of(variant.lockstep ? shader.lockstep : shader.native);
  const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = 4 * words.size(),
                                      .pCode = words.data()};
  Owned<VkShaderModule, &Api::DestroyShaderModule> module(device_);
  check(vk().CreateShaderModule(device_, &code, nullptr, module.place()), "loading a shader");

  // An entry for each pipeline, so that a process reads only what it runs.
  const std::string name = name_of(shader, variant);
  std::string kept = disk_.read(name);
  const VkPipelineCacheCreateInfo from{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                       .initialDataSize = kept.size(),
                                       .pInitialData = kept.data()};
  Owned<VkPipelineCache, &Api::DestroyPipelineCache> cache(device_);
  check(vk().CreatePipelineCache(device_, &from, nullptr, cache.place()), "loading a shader");

  std::vector<VkSpecializationMapEntry> entries;
  for (std::uint32_t i = 0; i < variant.constants.size(); ++i) entries.push_back({i, 4 * i, 4});
  const VkSpecializationInfo constants{static_cast<std::uint32_t>(entries.size()), entries.data(),
                                       sizeof variant.constants, variant.constants.data()};
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo width{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = adapter_.width};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .pNext = adapter_.chooses_width ? &width : nullptr,
                .flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module,
                .pName = "main",
                .pSpecializationInfo = &constants},
      .layout = layout};
  check(vk().CreateComputePipelines(device_, cache, 1, &info, nullptr, made.place()),
        (std::string("compiling the kernel ") + shader.name).c_str());

  std::size_t bytes = 0;
  if (!kept.empty() || vk().GetPipelineCacheData(device_, cache, &bytes, nullptr) != VK_SUCCESS)
    return;
  kept.resize(bytes);
  if (vk().GetPipelineCacheData(device_, cache, &bytes, kept.data()) == VK_SUCCESS)
    disk_.write(name, kept.substr(0, bytes));
}

}  // namespace sparsa::vulkan
