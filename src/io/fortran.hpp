// Numbers in fields of fixed width, as a Fortran format lays them out.
#pragma once

#include <span>
#include <vector>

#include "io/fortran_format.hpp"
#include "io/text.hpp"

namespace sparsa::detail::io {

/// The sections of a file, one after another.
class FortranFields {
 public:
  explicit FortranFields(Text& text) : text_(text) {}

  /// A section of `count` fields, from the start of the next line. `role` names them in errors.
  void begin(const FortranFormat& format, Index count, std::string_view role);
  /// A section in which a blank field is zero. `lines_after` are stated to follow it.
  void begin_values(const FortranFormat& format, Index count, Index lines_after);
  /// The start of those lines.
  void begin_right_sides(const FortranFormat& format, Index count);

  /// Without blanks, and valid until the next call.
  std::string_view next();
  double next_real();

  /// Reads on to the end of the file, where gzip's checksum is.
  void finish();

 private:
  using Places = std::span<const FortranField>;

  std::string_view next_line();
  bool blank_lines_hold_values();
  void cut_next_line();
  bool cut_into_words(std::string_view line, Places places);
  void cut_by_columns(std::string_view line, Places places);

  Text& text_;
  const FortranFormat* format_ = nullptr;
  Index count_ = 0;
  std::string_view role_;
  Index taken_ = 0;
  std::size_t next_record_ = 0;

  enum class BlankLines { undecided, spacing, zeros };
  BlankLines blank_lines_ = BlankLines::undecided;
  /// Set in the section of values.
  std::optional<Index> lines_after_;
  bool in_lines_after_ = false;
  /// The first line that ended before its last fields, or 0.
  Index first_short_line_ = 0;

  Places places_;
  std::vector<std::string_view> fields_;
  std::size_t next_field_ = 0;
  std::string word_;
};

}  // namespace sparsa::detail::io
