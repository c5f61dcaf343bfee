// Where exceptions become statuses. Every function of sparsa.h runs its body in `guarded`.
#pragma once

#include <sparsa/sparsa.h>

#include <cstddef>
#include <string_view>

namespace sparsa::capi {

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
