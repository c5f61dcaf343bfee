// Rutherford-Boeing and Harwell-Boeing.
#include <cstdint>

#include "io/numbers.hpp"
#include "reading.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  // Left out of the corpus, which would drift to the other format.
  if (sparsa::detail::io::lower_case(bytes).find("matrixmarket") != std::string::npos) return -1;
  fuzz::check_reading(bytes);
  fuzz::check_request(bytes, 1);  // with its right-hand sides
  return 0;
}
