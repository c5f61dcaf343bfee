// Files as the system has them. Whatever it refuses becomes a FileError.
#pragma once

#include <filesystem>
#include <sparsa/types.hpp>
#include <string_view>

namespace sparsa::detail::io {

class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// Up to `size` bytes; none only at the end. It polls.
  Index read(char* to, Index size);

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
  /// For a progress bar. A pipe's size is 0.
  Index size_ = 0;
  Index taken_ = 0;
};

/// A regular file is written under another name, and `finish` moves it into place. Pipes, devices
/// and open descriptors such as /dev/stdout are written directly.
class OutputFile {
 public:
  /// The draft's name ends in `suffix`.
  SPARSA_API explicit OutputFile(const std::filesystem::path& path,
                                 std::string_view suffix = ".tmp");
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() { discard(); }

  int descriptor() const { return descriptor_; }
  /// Empty if the file is written directly.
  const std::filesystem::path& draft() const { return draft_; }

  void write(std::string_view bytes);
  SPARSA_API void finish();
  /// Closes the file and deletes a draft that is not finished.
  SPARSA_API void discard();

 private:
  void open_draft(std::string_view suffix);

  std::filesystem::path path_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  bool replaces_ = false;
  int descriptor_ = -1;
};

}  // namespace sparsa::detail::io
