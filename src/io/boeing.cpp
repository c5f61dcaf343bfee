#include "io/boeing.hpp"

#include <algorithm>
#include <utility>

#include "io/fortran.hpp"
#include "io/malformed.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace sparsa::detail::io {
namespace {

struct Header : Shape {
  bool has_values = true;
  Index lines_of_right_sides = 0;
  FortranFormat pointers;
  FortranFormat indices;
  FortranFormat values;
  /// As they stand in the file: most readers need neither, and many writers get them wrong.
  std::string right_side_format;
  std::string right_side_line;
};

/// The three letters that open a header's third line, in lower case; empty for any other line.
std::string type_on(std::string_view line) {
  const std::string type = lower_case(trimmed(line).substr(0, 4));
  const auto is_among = [&](int i, std::string_view letters) {
    return letters.find(type[i]) != std::string_view::npos;
  };
  const bool valid = type.size() == 4 && is_among(0, "rcipq") && is_among(1, "suhzr") &&
                     is_among(2, "ae") && is_among(3, " \t");
  return valid ? type.substr(0, 3) : "";
}

/// How many lines come before the line of counts: a title, and any that are blank.
std::optional<Index> lines_of_title(std::string_view lines) {
  bool titled = false;
  for (Index before = 0; !lines.empty(); ++before) {
    const std::string_view line = trimmed(pop_line(lines));
    if (line.empty()) continue;
    std::string_view after = lines;
    std::string_view next;
    while (next.empty() && !after.empty()) next = trimmed(pop_line(after));
    if (is_digit(line.front()) && !type_on(next).empty()) return before;
    if (std::exchange(titled, true)) break;
  }
  return {};
}

std::string_view next_header_line(Text& text) {
  while (const auto line = text.next_line()) {
    if (!trimmed(*line).empty()) return trimmed(*line);
  }
  reject("the file ends within its header: it is truncated");
}

Header read_header(Text& text) {
  for (Index lines = lines_of_title(text.peek()).value_or(0); lines > 0; --lines) text.next_line();
  const Words line_counts = split_words(next_header_line(text));
  Header header;
  if (line_counts.count >= 5) {
    header.lines_of_right_sides = parse_integer(line_counts.word[4], "number of lines");
  }

  const std::string_view line = next_header_line(text);
  const std::string type = type_on(line);
  if (type.ends_with('e')) {
    reject("the matrix is elemental (type ", shown(line.substr(0, 3)),
           "), and only assembled matrices are read");
  }
  const Words size = split_words(line);
  if (size.count < 4) reject("expected \"type rows columns entries\", found ", shown(line));
  header.rows = parse_dimension(size.word[1], "rows");
  header.cols = parse_dimension(size.word[2], "columns");
  header.count = parse_entry_count(size.word[3]);
  header.dtype = type[0] == 'c' ? Dtype::complex128 : Dtype::float64;
  header.has_values = type[0] != 'p' && type[0] != 'q';
  if (type[1] == 's') header.symmetry = Symmetry::symmetric;
  if (type[1] == 'z') header.symmetry = Symmetry::skew;
  if (type[1] == 'h') header.symmetry = Symmetry::hermitian;
  check_shape(header);

  const std::string_view format_line = next_header_line(text);
  const auto formats = find_formats(format_line);
  const int needed = header.has_values && header.count > 0 ? 3 : 2;
  if (std::ssize(formats) < needed) {
    reject("expected ", needed, " Fortran formats, found ", shown(format_line));
  }
  header.pointers = parse_format(formats[0]);
  header.indices = parse_format(formats[1]);
  if (needed == 3) header.values = parse_format(formats[2]);
  if (formats.size() > 3) header.right_side_format = formats[3];
  if (header.lines_of_right_sides > 0) header.right_side_line = next_header_line(text);
  return header;
}

/// Where each column ends among the entries.
std::vector<Index> read_column_ends(FortranFields& fields, const Header& header) {
  fields.begin(header.pointers, header.cols + 1, "column pointers");
  std::vector<Index> ends;
  Index before = parse_integer(fields.next(), "column pointer");
  if (before != 1) reject("the first column pointer is ", before, ", and must be 1");
  for (Index col = 0; col < header.cols; ++col) {
    const Index pointer = parse_integer(fields.next(), "column pointer");
    if (pointer < before) {
      reject("column pointer ", col + 2, " falls from ", before, " to ", pointer);
    }
    ends.push_back(pointer - 1);
    before = pointer;
  }
  if (before != header.count + 1) {
    reject("the last column pointer is ", before, ", but the header's ", header.count,
           " entries make it ", header.count + 1);
  }
  return ends;
}

/// Those in full storage. Guesses and solutions after them are passed over.
std::optional<Object> read_right_sides(FortranFields& fields, const Header& header) {
  const Words words = split_words(header.right_side_line);
  if (words.count < 2 || !lower_case(words.word[0]).starts_with('f')) return {};
  const Index count = parse_dimension(words.word[1], "right-hand sides");
  if (count == 0 || header.right_side_format.empty()) return {};
  check_shape({header.rows, count, header.rows * count});
  const FortranFormat format = parse_format(header.right_side_format);
  const Index total = header.rows * count * (is_complex(header.dtype) ? 2 : 1);
  fields.begin_right_sides(format, total);
  std::vector<double> numbers;
  while (std::ssize(numbers) < total) numbers.push_back(fields.next_real());
  return array_object("b", Object::Kind::vector, header.rows, count, header.dtype, numbers);
}

}  // namespace

bool is_boeing(Text& text) { return lines_of_title(text.peek()).has_value(); }

Objects read_boeing(Text& text, const Request& request) {
  const Header header = read_header(text);
  FortranFields fields(text);
  const std::vector<Index> column_ends = read_column_ends(fields, header);
  Entries entries;
  static_cast<Shape&>(entries) = header;

  // Allocate by what has been read, not by the header's count, until the indices confirm it.
  fields.begin(header.indices, header.count, "row indices");
  std::vector<std::int32_t> rows;
  // Each line's first entry, and its number.
  std::vector<std::pair<Index, Index>> lines;
  for (Index k = 0; k < header.count; ++k) {
    rows.push_back(parse_index(fields.next(), "row", header.rows));
    if (k == 0 || lines.back().second != text.line_number())
      lines.emplace_back(k, text.line_number());
  }
  entries.row_indices = buffer_of(std::exchange(rows, {}));
  entries.line_of = [lines = std::move(lines)](Index k) {
    return std::prev(std::ranges::upper_bound(lines, k, {}, &std::pair<Index, Index>::first))
        ->second;
  };

  entries.col_indices = Buffer::of<std::int32_t>(Device(), header.count);
  for (Index col = 0, k = 0; col < header.cols; ++col) {
    for (; k < column_ends[col]; ++k) {
      entries.col_indices.as<std::int32_t>()[k] = static_cast<std::int32_t>(col);
    }
  }

  const Index numbers = header.count * (is_complex(header.dtype) ? 2 : 1);
  fields.begin_values(header.values, numbers, header.lines_of_right_sides);
  entries.values = Buffer::of<double>(Device(), numbers);
  for (Index k = 0; k < numbers; ++k) {
    entries.values.as<double>()[k] = header.has_values ? fields.next_real() : 1;
  }
  Objects objects{{"A", Object::Kind::sparse, std::move(entries)}};
  if (request.role != Role::matrix || request.name == "b") {
    try {
      if (auto b = read_right_sides(fields, header)) objects.push_back(std::move(*b));
    } catch (const Malformed& fault) {
      if (request.role != Role::system) throw;
      reject_line(fault.line, fault.what(), "; to use the matrix alone, give --rhs FILE or ones");
    }
  }
  fields.finish();
  return objects;
}

}  // namespace sparsa::detail::io
