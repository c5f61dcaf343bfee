// Where a Fortran format, such as (1X,3(1P,E24.16)), puts the numbers of each line.
#pragma once

#include <sparsa/types.hpp>
#include <string_view>
#include <vector>

namespace sparsa::detail::io {

struct FortranField {
  Index start = 0;
  Index width = 0;
  /// The k of kP: a field without an exponent stands for its value over 10^k.
  int scale = 0;
  /// G leaves blanks where it needs no exponent.
  bool may_end_blank = false;
};

struct FortranFormat {
  using Record = std::vector<FortranField>;
  /// None is empty. After the last, those from `repeat_from` come again and again.
  std::vector<Record> records;
  std::size_t repeat_from = 0;
  /// Whether it leaves lines empty.
  bool spaced = false;

  std::size_t after(std::size_t record) const {
    return record + 1 < records.size() ? record + 1 : repeat_from;
  }
};

/// The formats on a line, each in its parentheses.
std::vector<std::string_view> find_formats(std::string_view line);
FortranFormat parse_format(std::string_view format);

}  // namespace sparsa::detail::io
