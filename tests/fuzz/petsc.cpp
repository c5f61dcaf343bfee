// PETSc's binary files. The first byte is the request.
#include <cstdint>

#include "reading.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return -1;
  const std::string_view rest(reinterpret_cast<const char*>(data) + 1, size - 1);
  // Left out of the corpus, which would drift to text.
  if (rest.front() != 0 && rest.front() != 0x1f) return -1;
  fuzz::check_reading(rest);
  fuzz::check_request(rest, data[0]);
  return 0;
}
