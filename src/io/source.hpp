// A file's bytes, with gzip and UTF-16 undone. Both are recognised from the content.
#pragma once

#include <filesystem>
#include <memory>
#include <sparsa/types.hpp>

namespace sparsa::detail::io {

class Source {
 public:
  virtual ~Source() = default;
  /// Up to `size` bytes; none only at the end. Bytes that precede a fault are returned before it is
  /// thrown.
  virtual Index read(char* to, Index size) = 0;
};

/// Never seeks, so a pipe will do.
std::unique_ptr<Source> open_source(const std::filesystem::path& path);

}  // namespace sparsa::detail::io
