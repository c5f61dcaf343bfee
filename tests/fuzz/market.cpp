// Matrix Market: plain, gzipped and in UTF-16.
#include <cstdint>

#include "reading.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::check_reading({reinterpret_cast<const char*>(data), size});
  return 0;
}
