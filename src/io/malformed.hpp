// Faults in a file's content, and the limits that reading sets. docs/files.md states the limits.
#pragma once

#include <algorithm>
#include <filesystem>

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
  static constexpr Index no_line = -1;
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

/// For a fault of the whole file.
template <class... Parts>
[[noreturn, gnu::cold]] void reject_file(const Parts&... parts) {
  reject_line(Malformed::no_line, parts...);
}

/// Throws the ValueError that the caller sees. `line` is where the reading stands.
[[noreturn]] inline void report_fault(const std::filesystem::path& path, const Malformed& fault,
                                      Index line) {
  if (fault.line != 0) line = fault.line;
  if (line == Malformed::no_line) fail(path.string(), ": ", fault.what());
  fail(path.string(), ", line ", std::max<Index>(line, 1), ": ", fault.what());
}

}  // namespace sparsa::detail::io
