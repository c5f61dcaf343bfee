// The shaders that the build made from the kernels' lists.
#include <string_view>
#include <unordered_map>

#include "runtime/launch.hpp"

namespace sparsa::vulkan {
namespace {

constexpr Shader all_shaders[] = {
#include "all_shaders.inc"
};

}  // namespace

const void* find_kernel(const char* name) {
  static const auto* const by_name = [] {
    auto* made = new std::unordered_map<std::string_view, const Shader*>;
    for (const Shader& shader : all_shaders) made->emplace(shader.name, &shader);
    return made;
  }();
  const auto found = by_name->find(name);
  return found == by_name->end() ? nullptr : found->second;
}

}  // namespace sparsa::vulkan
