// Numbers in fields of fixed width, as a Fortran format such as (1P,4D20.12) lays them out.
#pragma once

#include <vector>

#include "io/text.hpp"

namespace sparsa::detail::io {

struct FortranFormat {
  Index per_line = 1;
  Index width = 0;
  /// The k of kP: a field without an exponent stands for its value over 10^k.
  Index scale = 0;
};

/// The formats on a line, each in its parentheses.
std::vector<std::string_view> find_formats(std::string_view line);
FortranFormat parse_format(std::string_view format);

/// One section of a file: `count` fields, from the start of the next line.
class FortranFields {
 public:
  /// `role` names the fields in errors.
  FortranFields(Text& text, FortranFormat format, Index count, std::string_view role)
      : text_(text), format_(format), count_(count), role_(role) {}

  /// Without blanks, and valid until the next call.
  std::string_view next();
  double next_real();

 private:
  void cut_next_line();

  Text& text_;
  FortranFormat format_;
  Index count_;
  std::string_view role_;
  Index taken_ = 0;
  std::vector<std::string_view> fields_;
  std::size_t next_field_ = 0;
  std::string word_;
};

}  // namespace sparsa::detail::io
