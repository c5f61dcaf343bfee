// What a table means: triplets, Abaqus's pairs of node and degree of freedom, or an array.
#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "core/poll.hpp"
#include "io/malformed.hpp"
#include "io/table.hpp"
#include "sparse/construct.hpp"

namespace sparsa::detail::io {
namespace {

constexpr Index abaqus_width = 5;

/// Where a table has its rows, its columns, and the real and any imaginary parts of its values.
struct TripletColumns {
  std::array<Index, 4> at{0, 1, 2, 3};
  bool named = false;
};

TripletColumns triplet_columns(const Table& table) {
  const auto find = [&](std::string_view letter, std::string_view stem) {
    return std::ranges::find_if(
               table.names, [&](auto& name) { return name == letter || name.starts_with(stem); }) -
           table.names.begin();
  };
  const Index row = find("i", "row");
  const Index col = find("j", "col");
  const Index width = std::ssize(table.names);
  if (row == width || col == width || width > 4) return {};
  TripletColumns result{{row, col, 0, 0}, true};
  for (Index k = 0, next = 2; k < width; ++k) {
    if (k != row && k != col) result.at.at(next++) = k;
  }
  const auto is_imaginary = [&](Index k) {
    const std::string& name = table.names.at(result.at.at(k));
    return name.starts_with("im") || name.ends_with("im") || name.find("imag") != std::string::npos;
  };
  if (width == 4 && is_imaginary(2)) std::swap(result.at[2], result.at[3]);
  if (width == 4 && !is_imaginary(3)) {
    reject_file("either ", shown(table.names.at(result.at[2])), " or ",
                shown(table.names.at(result.at[3])), " could be the value; remove the other ",
                "column, or head them \"real\" and \"imag\"");
  }
  return result;
}

/// The columns headed x, y and perhaps z, in that order; or none.
std::vector<Index> axes_of(const Table& table) {
  std::vector<Index> axes;
  for (const char* axis : {"x", "y", "z"}) {
    const auto found = std::ranges::find(table.names, axis);
    if (found == table.names.end()) break;
    axes.push_back(found - table.names.begin());
  }
  if (axes.size() < 2) return {};
  if (const Index next = std::ranges::max(axes) + 1; axes.size() == 2 && next < table.width()) {
    reject_file(shown(table.names.at(next)), " may be a coordinate; if so head it \"z\", and if ",
                "not remove that column");
  }
  return axes;
}

/// A mesh's nodes may have any rising labels, which the x of points in a plane hardly are.
bool labels_points(const Table& table) {
  bool rising = table.width() > 2 && table.rows() > 2;
  for (Index row = 0; rising && row < table.rows(); ++row) {
    rising = table.is_whole(row, 0) && (row == 0 || table.real(row, 0) > table.real(row - 1, 0));
  }
  return rising;
}

/// Removes a first column that only numbers the lines, or refuses one that may.
void drop_line_numbers(Table& table, const Request& request) {
  const bool points = request.role == Role::points;
  if (table.width() < 2 || !(table.counts_rows() || (points && labels_points(table)))) return;
  const auto is_index = [](const std::string& name) {
    return name == "i" || name.starts_with("row");
  };
  const bool entries = table.width() == 4 && request.wants_matrix();
  if (entries && !table.names.empty()) {
    if (std::any_of(table.names.begin() + 1, table.names.end(), is_index)) {
      table.drop_first_column();
    }
    return;
  }
  bool doubtful = !request.wants_matrix() && !table.is_called_dense;
  if (doubtful && table.width() == 2 && !table.names.empty()) {
    const std::string& name = table.names.front();
    if (is_index(name) || name == "dof") return table.drop_first_column();
  }
  if (entries && !request.symmetry && !table.is_called_dense) {
    bool indices = true;
    bool diagonal = true;
    for (Index row = 0; row < table.rows(); ++row) {
      indices = indices && table.is_whole(row, 1) && table.is_whole(row, 2);
      diagonal = diagonal && table.real(row, 0) == table.real(row, 1);
    }
    doubtful = indices && !diagonal;
  }
  // Under other names it is data.
  if (doubtful && table.names.empty()) {
    reject_line(table.line_of()(0), "the first column may only number the lines; if so remove it, ",
                "and if not put a heading that names each column above them");
  }
}

/// As a heading of coordinates or a comment shows.
bool is_stated_dense(const Table& table) {
  const auto axes = std::to_array<std::string>({"x", "y", "z"});
  return table.is_called_dense || std::ranges::is_permutation(table.names, axes);
}

/// A few bad indices are taken for mistakes, so that they are reported.
bool starts_with_indices(const Table& table) {
  const Index indices = table.width() == abaqus_width ? 4 : 2;
  Index bad = 0;
  for (Index row = 0; row < table.rows(); ++row) {
    bool whole = true;
    for (Index col = 0; col < indices; ++col) whole = whole && table.is_whole(row, col);
    bad += Index{!whole};
  }
  return bad < table.rows() && bad <= 1 + table.rows() / 100;
}

/// A line's row, or on side 1 its column. Abaqus's are a node and a degree of freedom.
std::pair<double, double> index_at(const Table& table, Index row, Index side) {
  const Index half = table.width() == abaqus_width ? 2 : 1;
  return {table.real(row, side * half), table.real(row, side * half + half - 1)};
}

/// A square table of whole numbers is either. Triplets of so few lines must fill their diagonal.
bool may_be_dense_square(const Table& table) {
  if (table.rows() != table.width()) return false;
  const auto on_diagonal = [&](std::pair<double, double> wanted) {
    for (Index row = 0; row < table.rows(); ++row) {
      if (index_at(table, row, 0) == wanted && index_at(table, row, 1) == wanted) return true;
    }
    return false;
  };
  for (Index row = 0; row < table.rows(); ++row) {
    if (!on_diagonal(index_at(table, row, 0)) || !on_diagonal(index_at(table, row, 1))) return true;
  }
  return false;
}

/// A grid's points or a block of vectors would have more entries than the matrix has places.
bool is_overfull(const Table& table) {
  std::array<std::set<std::pair<double, double>>, 2> seen;
  for (Index row = 0; row < table.rows(); ++row) {
    poll_at(row);
    for (const Index side : {0, 1}) {
      const auto index = index_at(table, row, side);
      if (!std::isnan(index.first + index.second)) seen.at(side).insert(index);
    }
    if (std::ssize(seen[0]) * std::ssize(seen[1]) >= table.rows()) return false;
  }
  return true;
}

/// More than a few mistakes.
bool has_low_indices(const Table& table) {
  const double least = table.width() == abaqus_width ? 1 : 0;
  Index low = 0;
  for (Index row = 0; row < table.rows(); ++row) {
    low += Index{index_at(table, row, 0).second < least || index_at(table, row, 1).second < least};
  }
  return low > 1 + table.rows() / 100;
}

bool may_be_dense(const Table& table) {
  return may_be_dense_square(table) || is_overfull(table) || has_low_indices(table);
}

/// Sets apart a first line that states "rows columns entries".
void find_triplet_lead(Table& table) {
  if (!table.lead.empty() || table.width() != 3 || table.rows() < 2) return;
  const double rows = table.real(0, 0);
  const double cols = table.real(0, 1);
  const double count = table.real(0, 2);
  const auto others = static_cast<double>(table.rows() - 1);
  if (!table.is_whole(0, 2)) return;
  double last_row = 0;
  double last_col = 0;
  bool from_zero = false;
  bool repeated = false;
  for (Index k = 1; k < table.rows(); ++k) {
    last_row = std::max(last_row, table.real(k, 0));
    last_col = std::max(last_col, table.real(k, 1));
    from_zero = from_zero || table.real(k, 0) == 0 || table.real(k, 1) == 0;
    repeated = repeated || (table.real(k, 0) == rows && table.real(k, 1) == cols);
  }
  if (last_row > rows || last_col > cols) return;
  const bool inside = last_row < rows && last_col < cols;
  if (count == others && (from_zero ? inside : repeated)) return table.set_first_row_apart();
  const bool cut_short = count > others && rows == cols && std::min(last_row, last_col) < rows - 1;
  const bool then_first = table.real(1, 0) <= 1 && table.real(1, 1) <= 1 && rows > 2 &&
                          count >= std::min(rows, cols) && count <= rows * cols;
  if (count == others || cut_short || then_first) {
    reject_line(table.line_of()(0), "this could be an entry or the line \"rows columns entries\"",
                count > others   ? " of a truncated file"
                : count < others ? " with too low a count"
                                 : "",
                "; put a Matrix Market banner above it, or move the entry down");
  }
}

/// pandas heads unnamed columns "0,1,2". As an entry, that would be out of place in these lists.
void refuse_numbered_heading(const Table& table) {
  if (!table.names.empty() || !table.lead.empty() || table.rows() < 2) return;
  for (Index col = 0; col < table.width(); ++col) {
    if (table.value(0, col) != Scalar(static_cast<double>(col))) return;
  }
  bool from_zero = false;
  for (Index k = 1; k < table.rows(); ++k) {
    from_zero = from_zero || table.real(k, 0) == 0 || table.real(k, 1) == 0;
  }
  if (!from_zero || (table.real(1, 0) == 0 && table.real(1, 1) <= 1)) {
    reject_line(table.line_of()(0), "this could be an entry or a heading, as pandas writes one; ",
                "remove it, or put a heading such as \"row,col,value\" above it");
  }
}

/// The shape that a lead of "rows [columns] [entries]" states.
std::pair<Index, Index> stated_shape(const Table& table) {
  const std::vector<double>& lead = table.lead;
  const auto is_size = [](double number) {
    return number >= 0 && number <= max_dimension && number == std::floor(number);
  };
  if (lead.size() > 3 || !std::ranges::all_of(lead, is_size)) table.refuse_lead();
  const bool counted = lead.back() == static_cast<double>(table.rows());
  if (lead.size() == 3 && !counted) table.refuse_lead();
  // A count alone states no shape.
  if (lead.size() == 1 && counted) return {0, 0};
  const bool square = lead.size() == 1 || (lead.size() == 2 && counted);
  if (lead.size() < 3 && !counted && lead.front() != lead.back()) table.refuse_lead();
  return {static_cast<Index>(lead[0]), static_cast<Index>(lead[square ? 0 : 1])};
}

Object triplets_of(Table& table, const TripletColumns& columns, const Request& request) {
  const auto [row_at, col_at, real_at, imaginary_at] = columns.at;
  if (table.width() == 4 && is_complex(table.dtype())) {
    reject_line(table.line_of()(0), "expected \"row column value\", found four numbers");
  }
  refuse_numbered_heading(table);
  if (row_at == 0 && col_at == 1) find_triplet_lead(table);
  auto [rows, cols] = table.lead.empty() ? std::pair<Index, Index>() : stated_shape(table);
  Index base = 1;
  for (Index k = 0; k < table.rows(); ++k) {
    if (table.real(k, row_at) == 0 || table.real(k, col_at) == 0) base = 0;
  }
  const Index last_row = (rows > 0 ? rows : max_dimension) - 1 + base;
  const Index last_col = (cols > 0 ? cols : max_dimension) - 1 + base;
  const Dtype dtype = table.width() == 4 ? Dtype::complex128 : table.dtype();
  EntryList list;
  bool below = false;
  bool above = false;
  for (Index k = 0; k < table.rows(); ++k) {
    poll_at(k);
    const Index row = table.whole(k, row_at, base, last_row, "row index") - base;
    const Index col = table.whole(k, col_at, base, last_col, "column index") - base;
    list.add(row, col,
             table.width() == 4 ? Scalar(table.real(k, real_at), table.real(k, imaginary_at))
                                : table.value(k, real_at),
             dtype);
    rows = std::max(rows, row + 1);
    cols = std::max(cols, col + 1);
    below = below || row > col;
    above = above || row < col;
  }
  if (request.symmetry.value_or(Symmetry::general) != Symmetry::general) {
    rows = cols = std::max(rows, cols);
  }
  Object object{"A", Object::Kind::sparse, list.take(rows, cols, dtype)};
  object.entries.line_of = table.line_of();
  object.may_be_half = below != above && rows > 1 && cols > 1 && request.wants_matrix();
  return object;
}

/// Unknowns are numbered by node and then degree of freedom. Internal nodes, whose labels are
/// negative, come last.
Object abaqus_matrix_of(const Table& table, const Request& request) {
  if (!table.lead.empty()) table.refuse_lead();
  const auto label = [&](Index k, Index col) {
    const Index node = table.whole(k, col, -max_dimension, max_dimension, "node");
    const Index freedom = table.whole(k, col + 1, 1, 999, "degree of freedom");
    return (node < 0 ? max_dimension - node : node) * 1000 + freedom;
  };
  std::vector<Index> labels;
  for (Index k = 0; k < table.rows(); ++k) {
    poll_at(k);
    for (const Index col : {0, 2}) {
      if (k == 0 || label(k, col) != label(k - 1, col)) labels.push_back(label(k, col));
    }
  }
  std::ranges::sort(labels);
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  const Index size = std::ssize(labels);

  EntryList list;
  std::array<std::vector<Index>, 2> places;  // below and above the diagonal, as if below
  for (Index k = 0; k < table.rows(); ++k) {
    poll_at(k);
    const Index row = std::ranges::lower_bound(labels, label(k, 0)) - labels.begin();
    const Index col = std::ranges::lower_bound(labels, label(k, 2)) - labels.begin();
    list.add(row, col, table.value(k, 4), table.dtype());
    if (row != col) places.at(row < col).push_back(std::max(row, col) * size + std::min(row, col));
  }
  Object object{"A", Object::Kind::sparse, list.take(size, size, table.dtype())};
  object.entries.line_of = table.line_of();
  // Of a symmetric matrix Abaqus writes each pair once, in the order of its own numbering.
  std::ranges::sort(places[1]);
  const bool has_twins = std::ranges::any_of(
      places[0], [&](Index place) { return std::ranges::binary_search(places[1], place); });
  if (!has_twins && !request.symmetry) object.entries.symmetry = Symmetry::symmetric;
  return object;
}

Object array_of(const Table& table, const Request& request) {
  const Index rows = table.rows();
  const Index cols = table.width();
  const std::vector<double> size{static_cast<double>(rows), static_cast<double>(cols)};
  if (!table.lead.empty() && table.lead != size && table.lead != std::vector{size[0]}) {
    table.refuse_lead();
  }
  if (table.may_have_decimal_commas() && request.role != Role::points) {
    reject_line(table.line_of()(0), "this could be two columns or a number with a decimal comma; ",
                "write decimal points, or put a heading such as \"a,b\" above the columns");
  }
  if (rows > max_dimension) reject("the number of rows is past the limit of 2^31 - 1");
  std::vector<double> numbers;
  std::vector<Index> taken = request.role == Role::points ? axes_of(table) : std::vector<Index>();
  if (taken.empty()) {
    taken.resize(cols);
    std::iota(taken.begin(), taken.end(), 0);
  }
  for (const Index col : taken) {
    for (Index row = 0; row < rows; ++row) {
      numbers.push_back(table.real(row, col));
      if (is_complex(table.dtype())) numbers.push_back(table.value(row, col).imag());
    }
  }
  return array_object("A", Object::Kind::dense, rows, std::ssize(taken), table.dtype(), numbers);
}

}  // namespace

Object table_object(Table table, const Request& request) {
  drop_line_numbers(table, request);
  const Index width = table.width();
  if (width < 3 || width > abaqus_width || is_stated_dense(table)) return array_of(table, request);
  const TripletColumns columns = triplet_columns(table);
  if (!columns.named) {
    if (!request.wants_matrix() || !starts_with_indices(table)) return array_of(table, request);
    if (!request.symmetry && table.lead.empty() && may_be_dense(table)) {
      reject_line(table.line_of()(0), "this could be a dense ", table.rows(), " x ", width,
                  " array or a list of entries; put the line \"# dense\" above an array, or state ",
                  "--symmetry (in Python, symmetry=) for a list");
    }
  }
  if (width == abaqus_width) return abaqus_matrix_of(table, request);
  return triplets_of(table, columns, request);
}

}  // namespace sparsa::detail::io
