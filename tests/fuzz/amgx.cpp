// AMGX's additions to Matrix Market. The first byte is the request.
#include <cstdint>

#include "reading.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return -1;
  const std::string_view rest(reinterpret_cast<const char*>(data) + 1, size - 1);
  const std::string bytes = "%%MatrixMarket matrix " + std::string(rest);
  fuzz::check_reading(bytes);
  fuzz::check_request(bytes, data[0]);
  return 0;
}
