#include "runtime/disk_cache.hpp"

#include <sys/syscall.h>
#include <unistd.h>
#include <zlib.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace sparsa::vulkan {
namespace {

namespace fs = std::filesystem;

fs::path cache_root() {
  if (const char* chosen = std::getenv("SPARSA_CACHE_DIR")) return chosen;
  if (const char* all = std::getenv("XDG_CACHE_HOME"); all != nullptr && *all == '/')
    return fs::path(all) / "sparsa";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? fs::path(home) / ".cache/sparsa" : fs::path();
}

/// A driver need not survive damaged data, so an entry starts with this line.
std::string seal(const std::string& bytes) {
  return std::to_string(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace

DiskCache::DiskCache(const std::string& identity) {
  std::error_code ignored;
  if (const fs::path root = cache_root(); !root.empty())
    folder_ = fs::absolute(root / "vulkan" / identity, ignored);
}

std::string DiskCache::read(const std::string& name) const {
  if (folder_.empty()) return "";
  std::ifstream file(folder_ / name, std::ios::binary);
  std::string stated;
  std::ostringstream rest;
  if (!std::getline(file, stated) || !(rest << file.rdbuf())) return "";
  return stated == seal(rest.str()) ? rest.str() : "";
}

void DiskCache::write(const std::string& name, const std::string& bytes) const {
  if (folder_.empty()) return;
  std::error_code failed;
  fs::create_directories(folder_, failed);
  // Other processes see a whole entry or none.
  const fs::path draft = folder_ / (name + "." + std::to_string(syscall(SYS_gettid)));
  if ((std::ofstream(draft, std::ios::binary) << seal(bytes) << '\n' << bytes).flush())
    fs::rename(draft, folder_ / name, failed);
  fs::remove(draft, failed);
}

}  // namespace sparsa::vulkan
