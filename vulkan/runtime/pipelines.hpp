// Compute pipelines, each made on first use.
#pragma once

#include <array>
#include <compare>
#include <map>
#include <sparsa/shader.hpp>

#include "runtime/adapter.hpp"
#include "runtime/disk_cache.hpp"
#include "shader/interface.hpp"

namespace sparsa::vulkan {

using detail::Shader;

/// Which of a shader's two forms, and its constants.
struct Variant {
  bool lockstep = false;
  std::array<std::uint32_t, static_cast<int>(shader::Constant::count)> constants{};

  std::uint32_t& operator[](shader::Constant which) {
    return constants.at(static_cast<int>(which));
  }
  auto operator<=>(const Variant&) const = default;
};

class Pipelines {
 public:
  Pipelines(const Adapter& adapter, VkDevice device);

  VkPipeline find(const Shader& shader, const Variant& variant);

  /// All have one dynamic uniform buffer, for their arguments.
  Owned<VkDescriptorSetLayout, &Api::DestroyDescriptorSetLayout> set_layout;
  Owned<VkPipelineLayout, &Api::DestroyPipelineLayout> layout;

 private:
  using Pipeline = Owned<VkPipeline, &Api::DestroyPipeline>;

  std::vector<std::uint32_t> words_of(const detail::ShaderCode& code) const;
  void make(const Shader& shader, const Variant& variant, Pipeline& made) const;

  const Adapter& adapter_;
  VkDevice device_;
  DiskCache disk_;
  /// By hash, since a library that is unloaded leaves its shaders' addresses to another.
  std::map<std::pair<std::uint64_t, Variant>, Pipeline> made_;
};

}  // namespace sparsa::vulkan
