// A file as lines, which end in LF, CRLF or CR.
#pragma once

#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "device/buffer.hpp"
#include "io/source.hpp"

namespace sparsa::detail::io {

constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// Removes the first line from `lines`, and returns it without its end.
std::string_view pop_line(std::string_view& lines);

class Text {
 public:
  /// The bytes that may be read past the end of a block.
  static constexpr Index padding = 32;

  explicit Text(std::unique_ptr<Source> source) : source_(std::move(source)) {}
  explicit Text(const std::filesystem::path& path) : Text(as_utf8(open_input(path).bytes)) {}

  /// The next line, valid until the next call; nothing at the end.
  std::optional<std::string_view> next_line();
  /// Undoes the last `next_line`, which gave `line`.
  void put_back(std::string_view line);
  /// The number of the line that `next_line` last gave or failed on.
  Index line_number() const { return line_number_; }
  /// Some of the next lines, without consuming them.
  std::string_view peek();
  /// All of them, which are then held in memory.
  std::string_view peek_all();
  /// Whether the last line has been taken, and had no end.
  bool ended_within_line() const { return unterminated_ && lines_.empty(); }

  /// The next lines, each with an end; empty at the end. The block is valid until `storage` is
  /// used again, so that threads can take turns at this and parse side by side.
  std::string_view next_block(Buffer& storage);
  /// Blocks end once they have had this many lines with words. `next_line` then gives the rest.
  void end_blocks_after(Index lines) { lines_for_blocks_ = lines; }
  /// Whether the file has been read to its end, though lines may remain to be taken.
  bool all_read() const { return ended_; }

 private:
  std::string_view fill(Buffer& storage);

  std::unique_ptr<Source> source_;
  Buffer storage_;
  std::string_view lines_;
  std::string all_lines_;
  std::string unfinished_line_;
  /// Held back until the lines before it have been taken.
  std::exception_ptr fault_;
  bool ended_ = false;
  bool unterminated_ = false;
  Index line_number_ = 0;
  std::optional<Index> lines_for_blocks_;
};

}  // namespace sparsa::detail::io
