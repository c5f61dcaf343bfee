// A file's bytes, with gzip and then UTF-16 undone. Both are recognised from the content.
#pragma once

#include <filesystem>
#include <memory>
#include <sparsa/types.hpp>
#include <string>

namespace sparsa::detail::io {

class Source {
 public:
  virtual ~Source() = default;
  /// Up to `size` bytes; none only at the end. Bytes that precede a fault are returned before it is
  /// thrown.
  virtual Index read(char* to, Index size) = 0;
};

struct Input {
  std::unique_ptr<Source> bytes;
  /// A copy of the first few hundred.
  std::string head;
};

/// Undoes gzip. It never seeks, so a pipe will do.
Input open_input(const std::filesystem::path& path);

/// Undoes UTF-16, and drops a byte-order mark.
std::unique_ptr<Source> as_utf8(std::unique_ptr<Source> bytes);

}  // namespace sparsa::detail::io
