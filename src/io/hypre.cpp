#include "io/hypre.hpp"

#include <algorithm>
#include <cmath>

#include "core/poll.hpp"
#include "io/malformed.hpp"
#include "io/numbers.hpp"
#include "sparse/construct.hpp"

namespace sparsa::detail::io {
namespace {

constexpr std::size_t rank_digits = 5;

struct PartName {
  std::string stem;
  Index rank = 0;
  std::string_view ending;

  std::filesystem::path of(Index other) const {
    const std::string digits = join(other);
    const std::string zeros(rank_digits - std::min(digits.size(), rank_digits), '0');
    return join(stem, ".", zeros, digits, ending);
  }
};

std::optional<PartName> part_name(const std::filesystem::path& path) {
  std::string_view name = path.native();
  const std::string_view ending = name.ends_with(".gz") ? ".gz" : "";
  name.remove_suffix(ending.size());
  if (name.size() <= rank_digits || name[name.size() - rank_digits - 1] != '.') return {};
  const std::string_view digits = name.substr(name.size() - rank_digits);
  if (!std::ranges::all_of(digits, is_digit)) return {};
  name.remove_suffix(rank_digits + 1);
  return PartName{std::string(name), parse_integer(digits, "rank"), ending};
}

bool is_there(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

/// The first and last row of a part, and for a matrix the same of its columns; or nothing.
std::vector<Index> ranges_of(const Table& table) {
  std::vector<double> head = table.lead;
  for (Index col = 0; table.lead.empty() && col < table.width(); ++col) {
    head.push_back(table.real(0, col));
  }
  const bool matrix =
      head.size() == 4 && (table.lead.empty() ? table.rows() == 1 : table.width() == 3);
  if (!matrix && (head.size() != 2 || table.width() != 2)) return {};
  std::vector<Index> ranges;
  for (const double number : head) {
    if (!(number >= -1 && number <= 0x1p53) || number != std::floor(number)) return {};
    ranges.push_back(static_cast<Index>(number));
  }
  return ranges;
}

class Parts {
 public:
  void add(Table& table) {
    const std::vector<Index> ranges = ranges_of(table);
    if (ranges.empty() || (!next_.empty() && ranges.size() != 2 * next_.size())) {
      reject_line(1, "expected the range of this rank, as in the other parts");
    }
    if (table.lead.empty()) table.set_first_row_apart();
    if (is_complex(table.dtype())) reject_file("hypre's files are read only if they are real");
    for (std::size_t axis = 0; 2 * axis < ranges.size(); ++axis) {
      extend(axis, ranges[2 * axis], ranges[2 * axis + 1], table.lead_line);
    }
    const bool matrix = next_.size() == 2;
    if (!matrix && table.rows() != ranges[1] - ranges[0] + 1) {
      reject_line(table.lead_line, "the range has ", ranges[1] - ranges[0] + 1, " rows, and ",
                  table.rows(), " follow");
    }
    for (Index k = 0; k < table.rows(); ++k) {
      poll_at(k);
      const Index least = matrix ? ranges[0] : ranges[0] + k;
      const Index row = table.whole(k, 0, least, matrix ? ranges[1] : least, "row index");
      const Index col =
          matrix ? table.whole(k, 1, base_[1], base_[1] + max_dimension - 1, "column index") : 0;
      list_.add(row - base_[0], matrix ? col - base_[1] : 0, table.real(k, table.width() - 1),
                Dtype::float64);
    }
  }

  /// `missing` says what would have held further columns.
  Object whole(std::string_view missing) {
    const Index rows = next_[0] - base_[0];
    if (next_.size() == 1) {
      return array_object("b", Object::Kind::vector, rows, 1, Dtype::float64, list_.numbers);
    }
    const Index cols = next_[1] - base_[1];
    if (const auto last = std::ranges::max_element(list_.cols);
        last != list_.cols.end() && *last >= cols) {
      reject_file("column ", *last + base_[1], " is past the last, ", next_[1] - 1, ": ", missing);
    }
    return {"A", Object::Kind::sparse, list_.take(rows, cols, Dtype::float64)};
  }

 private:
  void extend(std::size_t axis, Index first, Index last, Index line) {
    const std::string_view what = axis == 0 ? "rows" : "columns";
    if (axis == next_.size()) {
      base_.push_back(first);
      next_.push_back(first);
    }
    if (last < first - 1) reject_line(line, "the ", what, " run from ", first, " back to ", last);
    if (last < first) return;
    if (next_[axis] == base_[axis]) base_[axis] = next_[axis] = first;
    if (first != next_[axis]) {
      reject_line(line, "the ", what, " start at ", first,
                  ", but those of the parts before end at ", next_[axis] - 1,
                  "; is it left from another run?");
    }
    next_[axis] = last + 1;
    if (next_[axis] - base_[axis] > max_dimension) {
      reject_line(line, "the number of ", what, " is past the limit of 2^31 - 1");
    }
  }

  std::vector<Index> base_;
  std::vector<Index> next_;
  EntryList list_;
};

}  // namespace

std::filesystem::path first_part_or_same(const std::filesystem::path& path) {
  const std::filesystem::path first = PartName{path.native(), 0, ""}.of(0);
  return !is_there(path) && is_there(first) ? first : path;
}

bool is_hypre(const Table& table, const std::filesystem::path& path) {
  const std::vector<Index> ranges = ranges_of(table);
  if (ranges.empty()) return false;
  if (part_name(path) || !table.lead.empty()) return true;
  // A vector under another name: its rows count through the range.
  if (ranges.size() != 2 || table.rows() < 3 || table.rows() != ranges[1] - ranges[0] + 2) {
    return false;
  }
  for (Index k = 1; k < table.rows(); ++k) {
    if (table.real(k, 0) != static_cast<double>(ranges[0] + k - 1)) return false;
  }
  return true;
}

Object read_hypre(Table table, const std::filesystem::path& path) {
  Parts parts;
  const auto name = part_name(path);
  if (!name) {
    constexpr std::string_view lone =
        "this is one of hypre's parts; name them NAME.00000 and so on";
    if (ranges_of(table).front() > 1) reject_file(lone);
    parts.add(table);
    return parts.whole(lone);
  }
  Index rank = 0;
  for (; is_there(name->of(rank)); ++rank) {
    std::optional<Text> text;
    try {
      if (rank == name->rank) {
        parts.add(table);
      } else {
        Table other(text.emplace(name->of(rank)), "");
        parts.add(other);
      }
    } catch (const Malformed& fault) {
      report_fault(name->of(rank), fault, text ? text->line_number() : 1);
    }
  }
  const std::string missing = join("the part ", name->of(rank).filename().string(), " is missing");
  if (rank <= name->rank || is_there(name->of(rank + 1))) reject_file(missing);
  return parts.whole(missing);
}

}  // namespace sparsa::detail::io
