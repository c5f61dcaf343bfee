// The shaders that programs bring.
#include <map>
#include <mutex>
#include <span>
#include <sparsa/shader.hpp>

#include "core/object_lock.hpp"

namespace sparsa::detail {
namespace {

/// Never destroyed, and made on first use, since the lists are static objects of other files.
struct KnownShaders {
  ObjectLock mutex;
  std::multimap<std::string_view, const Shader*> by_name;
};

KnownShaders& known_shaders() {
  static auto* const known = new KnownShaders;
  return *known;
}

}  // namespace

ShaderList::ShaderList(const Shader* shaders, std::size_t count)
    : shaders_(shaders), count_(count) {
  const std::lock_guard lock(known_shaders().mutex);
  for (const Shader& shader : std::span(shaders, count))
    known_shaders().by_name.emplace(shader.name, &shader);
}

ShaderList::~ShaderList() {
  const std::lock_guard lock(known_shaders().mutex);
  std::erase_if(known_shaders().by_name, [&](const auto& entry) {
    return !std::less{}(entry.second, shaders_) && std::less{}(entry.second, shaders_ + count_);
  });
}

const Shader* find_shader(const char* name) {
  const std::lock_guard lock(known_shaders().mutex);
  const auto found = known_shaders().by_name.find(name);
  return found != known_shaders().by_name.end() ? found->second : nullptr;
}

}  // namespace sparsa::detail
