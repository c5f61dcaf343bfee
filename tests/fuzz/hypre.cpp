// hypre's IJ files. The first byte is the request, and @ separates the parts.
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "reading.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return -1;
  const std::string_view rest(reinterpret_cast<const char*>(data) + 1, size - 1);
  std::string folder = std::filesystem::temp_directory_path() / "sparsa-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) std::abort();
  int parts = 0;
  for (std::size_t start = 0; start <= rest.size() && parts < 10; ++parts) {
    const std::string_view part = rest.substr(start, rest.find('@', start) - start);
    std::ofstream(folder + "/A.0000" + std::to_string(parts), std::ios::binary) << part;
    start += part.size() + 1;
  }
  fuzz::check_path(folder + "/A.0000" + std::to_string(size % parts), folder + "/A.", data[0]);
  std::filesystem::remove_all(folder);
  return 0;
}
