// A kernel as the build leaves it for Vulkan. Only generated code and portable.hpp use this.
// Programs hold it compiled, so it cannot change within one major version.
#pragma once

#include <cstddef>
#include <cstdint>
#include <sparsa/types.hpp>

namespace sparsa::detail {

/// What the kernel's C++ type says about its launch.
struct ShaderShape {
  /// 0 for a map, 1 for a sweep and 2 for a team.
  std::int32_t kind;
  std::int32_t kernel_bytes;
  /// Of one team.
  std::int32_t lanes;
  std::int32_t scratch_bytes;
  std::int32_t persistent;
  std::int32_t one_column_lanes;
};

/// SPIR-V, compressed by zlib.
struct ShaderCode {
  const char* bytes;
  std::uint32_t size;
  std::uint32_t words;
};

struct Shader {
  /// As typeid gives it.
  const char* name;
  /// Of the code.
  std::uint64_t hash;
  ShaderShape shape;
  /// The shared memory that lies before the teams' scratch.
  std::int32_t fixed_shared_bytes;
  ShaderCode native;
  /// For subgroups that are narrower than its exchanges; empty if it makes none.
  ShaderCode lockstep;
};

/// Makes a program's own shaders known to the library for as long as it lives.
class SPARSA_API ShaderList {
 public:
  ShaderList(const Shader* shaders, std::size_t count);
  ShaderList(const ShaderList&) = delete;
  ShaderList& operator=(const ShaderList&) = delete;
  ~ShaderList();

 private:
  const Shader* shaders_;
  std::size_t count_;
};

/// Null if no list has one of that name.
SPARSA_API const Shader* find_shader(const char* name);

}  // namespace sparsa::detail
