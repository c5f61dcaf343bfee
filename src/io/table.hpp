// Lines of numbers under no banner: columns of text, CSV, and the formats that are only that.
#pragma once

#include "io/objects.hpp"
#include "io/text.hpp"

namespace sparsa::detail::io {

class Table {
 public:
  /// Reads the rest of the text. `heading` is the last line of words before the numbers, if any.
  Table(Text& text, std::string_view heading);

  Index rows() const { return width_ == 0 ? 0 : std::ssize(reals_) / width_; }
  Index width() const { return width_; }
  Dtype dtype() const { return imaginary_.empty() ? Dtype::float64 : Dtype::complex128; }
  double real(Index row, Index col) const { return reals_[row * width_ + col]; }
  Scalar value(Index row, Index col) const;
  bool is_whole(Index row, Index col) const;
  /// A whole number from `least` to `most`. `role` names it in errors.
  Index whole(Index row, Index col, Index least, Index most, std::string_view role) const;
  std::function<Index(Index)> line_of() const;

  /// Whether the first column is 0, 1, 2... or 1, 2, 3..., for three rows or more.
  bool counts_rows() const;
  void drop_first_column();
  /// Makes the first row the lead.
  void set_first_row_apart();
  /// For a lead that no format explains.
  [[noreturn]] void refuse_lead() const;
  /// Whether each line could as well be one number with a decimal comma.
  bool may_have_decimal_commas() const { return width_ == 2 && names.empty() && only_digit_pairs_; }

  /// The first line of numbers, if it has another length than the others.
  std::vector<double> lead;
  Index lead_line = 0;
  /// Of the columns, in lower case; none without a heading that has one for each.
  std::vector<std::string> names;
  /// Whether the heading is the comment "# dense".
  bool is_called_dense = false;

 private:
  bool take_plain_line(std::string_view line);
  void take_any_line(std::string_view line);
  void end_row(Index count, Index line);
  void apply_heading(std::string_view heading);

  Index width_ = 0;
  std::vector<double> reals_;
  /// Empty until a value is complex.
  std::vector<double> imaginary_;
  /// From each first, rows stand on consecutive lines from its second.
  std::vector<std::pair<Index, Index>> runs_;
  std::vector<std::string_view> words_;
  bool only_digit_pairs_ = true;
};

/// Whether a line is one of numbers, and not a comment, a title or a heading.
bool opens_table(std::string_view line);

/// As triplets, as Abaqus's matrix or as an array, by its width and what it is read for.
Object table_object(Table table, const Request& request);

}  // namespace sparsa::detail::io
