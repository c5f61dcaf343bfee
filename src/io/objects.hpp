// The matrices and vectors of one file, and the choice among them.
#pragma once

#include <span>
#include <vector>

#include "io/read.hpp"

namespace sparsa::detail::io {

struct Object {
  enum class Kind { sparse, dense, vector, solution };

  std::string name;
  Kind kind = Kind::sparse;
  Entries entries;
  /// It has one triangle, and its format does not say whether the other is implied.
  bool may_be_half = false;

  bool is_matrix() const { return kind == Kind::sparse || kind == Kind::dense; }
};

using Objects = std::vector<Object>;

/// `numbers` come column by column, and a complex value is two of them.
Object array_object(std::string name, Object::Kind kind, Index rows, Index cols, Dtype dtype,
                    std::span<const double> numbers);

/// Entries as a reader finds them, when no header says how many will come.
struct EntryList {
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> cols;
  std::vector<double> numbers;

  void add(Index row, Index col, Scalar value, Dtype dtype);
  /// Checks the shape against the limits, and empties the list.
  Entries take(Index row_count, Index col_count, Dtype dtype);
};

/// Gives a sparse matrix the symmetry that the caller states, unless the file states another.
void state_symmetry(Shape& shape, const Request& request);

/// Assembles what the request means. Where that is not clear, a ValueError says what to state.
Content choose_content(Objects objects, const Request& request);

}  // namespace sparsa::detail::io
