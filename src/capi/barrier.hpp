// Where exceptions become statuses. Every function of sparsa.h runs its body in `guarded`.
#pragma once

#include <sparsa/sparsa.h>

#include <cstddef>
#include <cstdint>
#include <sparsa/types.hpp>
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

/// Quotes this thread's message too, if more than `earlier_failures` have been recorded.
[[noreturn]] void fail_callback(const char* who, sparsa_status status,
                                std::uint64_t earlier_failures);

/// Runs `call`, which returns a status of the caller's, and throws CallbackError unless it is OK.
template <class Call>
void call_back(const char* who, const Call& call) {
  const std::uint64_t failures = failures_recorded();
  if (const sparsa_status status = call()) fail_callback(who, status, failures);
}

/// Records the exception being handled as this thread's message and returns its status.
SPARSA_API sparsa_status record_exception(const char* function);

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
