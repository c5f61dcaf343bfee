// Where exceptions become statuses. Every function of sparsa.h runs its body in `guarded`.
#pragma once

#include <sparsa/sparsa.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace sparsa::capi {

/// The caller's function returned a failure.
class CallbackError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// How many this thread has recorded, which tells a fresh message from a stale one.
std::uint64_t failures_recorded();

/// Records the exception being handled as this thread's message and returns its status.
sparsa_status record_exception(const char* function);

template <class Body>
sparsa_status guarded(const char* function, const Body& body) {
  try {
    body();
    return SPARSA_OK;
  } catch (...) {
    return record_exception(function);
  }
}

/// As much of `text` as fits before a NUL, which is written too.
template <std::size_t Size>
void copy_text(std::string_view text, char (&field)[Size]) {
  field[text.copy(field, Size - 1)] = '\0';
}

}  // namespace sparsa::capi
