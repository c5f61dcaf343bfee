// In a layer, failures are exceptions up to the table, where they become a status and a message.
#pragma once

#include <array>
#include <cstdio>
#include <new>
#include <stdexcept>
#include <string>

#include "sparsa_backend.h"

namespace sparsa::gpu {

struct Failure : std::runtime_error {
  explicit Failure(const std::string& message, int status = SPARSA_BACKEND_FAILED)
      : std::runtime_error(message), status(status) {}
  int status;
};

inline thread_local std::array<char, 4096> last_message;

inline const char* last_error() { return last_message.data(); }

inline int report(const std::exception& error, int status) {
  std::snprintf(last_message.data(), last_message.size(), "%s", error.what());
  return status;
}

template <auto function, class... Arguments>
int guarded(Arguments... arguments) noexcept {
  try {
    function(arguments...);
    return SPARSA_BACKEND_OK;
  } catch (const Failure& failure) {
    return report(failure, failure.status);
  } catch (const std::bad_alloc& error) {
    return report(error, SPARSA_BACKEND_NO_MEMORY);
  } catch (const std::exception& error) {
    return report(error, SPARSA_BACKEND_FAILED);
  }
}

}  // namespace sparsa::gpu
