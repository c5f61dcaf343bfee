// What a file holds, between parsing and assembly.
#pragma once

#include <algorithm>
#include <functional>
#include <sparsa/sparse.hpp>

#include "device/buffer.hpp"

namespace sparsa::detail::io {

enum class Symmetry { general, symmetric, skew, hermitian };

/// The value at (j, i), given that at (i, j).
template <class T>
T mirrored(T value, Symmetry symmetry) {
  if constexpr (!std::is_same_v<T, double>) {
    if (symmetry == Symmetry::hermitian) return std::conj(value);
  }
  return symmetry == Symmetry::skew ? -value : value;
}

/// What a header states.
struct Shape {
  Index rows = 0;
  Index cols = 0;
  /// Entries in the file, before any are mirrored.
  Index count = 0;
  /// float64 or complex128.
  Dtype dtype = Dtype::float64;
  Symmetry symmetry = Symmetry::general;
};

/// A header's number of "rows" or "columns", or of entries, checked against the limits.
Index parse_dimension(std::string_view word, std::string_view axis);
Index parse_entry_count(std::string_view word);
/// Rejects a shape that contradicts its symmetry or is past a limit.
void check_shape(const Shape& shape);

/// In the file's order. Indices are int32, from 0 and in range; an array file has none.
struct Entries : Shape {
  Buffer row_indices;
  Buffer col_indices;
  Buffer values;
  /// The line on which an entry stands, if that is known.
  std::function<Index(Index)> line_of;
};

/// A copy on the host.
template <class Range>
Buffer buffer_of(const Range& elements) {
  using T = std::ranges::range_value_t<Range>;
  Buffer result = Buffer::of<T>(Device(), std::ssize(elements));
  std::ranges::copy(elements, result.as<T>());
  return result;
}

/// Where a file with a symmetry gives both (i, j) and (j, i), checks that they agree and drops one.
void drop_second_triangle(Entries& entries);

/// Mirrors, sorts, and sums duplicates in the file's order.
Csr assemble_sparse(Entries entries);

/// From values that come column by column: all of them, or those of the lower triangle.
Dense assemble_dense(const Entries& entries);

}  // namespace sparsa::detail::io
