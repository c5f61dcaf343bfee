// Faults in a file's content, and the limits that reading sets. docs/files.md states the limits.
#pragma once

#include "core/message.hpp"
#include "core/shown.hpp"

namespace sparsa::detail::io {

inline constexpr Index max_line_bytes = Index{1} << 20;
inline constexpr Index max_entries = Index{1} << 40;
/// Every row costs memory, so past `free_rows` a file must hold entries in proportion to its rows.
inline constexpr Index free_rows = Index{1} << 27;
inline constexpr Index max_rows_per_entry = 1024;
/// Past `free_inflated_bytes`, gzip data may grow by at most `max_expansion` times.
inline constexpr Index free_inflated_bytes = Index{1} << 28;
inline constexpr Index max_expansion = 500;

/// Thrown where the fault is seen. On its way out it gains the line, and then the file's name.
class Malformed : public ValueError {
 public:
  using ValueError::ValueError;
  /// From 1; 0 while not known.
  Index line = 0;
};

template <class... Parts>
[[noreturn, gnu::cold]] void reject(const Parts&... parts) {
  throw Malformed(join(parts...));
}

template <class... Parts>
[[noreturn, gnu::cold]] void reject_line(Index line, const Parts&... parts) {
  Malformed fault(join(parts...));
  fault.line = line;
  throw fault;  // NOLINT(misc-throw-by-value-catch-by-reference)
}

}  // namespace sparsa::detail::io
