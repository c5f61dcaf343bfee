// What drivers make of shaders, kept between processes. It never fails: without it, they compile.
#pragma once

#include <filesystem>
#include <string>

namespace sparsa::vulkan {

class DiskCache {
 public:
  /// Each driver has a folder, named by its `identity`.
  explicit DiskCache(const std::string& identity);

  /// Empty if there is no such entry, or if it is damaged.
  std::string read(const std::string& name) const;
  void write(const std::string& name, const std::string& bytes) const;

 private:
  /// Empty if nothing is to be kept.
  std::filesystem::path folder_;
};

}  // namespace sparsa::vulkan
