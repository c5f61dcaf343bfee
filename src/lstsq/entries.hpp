// The entries of a least-squares problem as a real matrix on the host. A complex entry becomes the
// block [re, -im; im, re], and an element of a vector its two parts, which changes no norm.
#pragma once

#include "solve/fused_operator.hpp"
#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// Builds a float64 matrix on the host, from the entries of each row in any order.
class RowBuilder {
 public:
  void add(Index column, double value);
  void end_row();
  Index entries() const { return std::ssize(entries_); }
  Matrix finish(Index cols) const;

 private:
  std::vector<Index> offsets_{0};
  std::vector<std::pair<int, double>> entries_;
};

/// A v for a vector in double precision, with zeros for the elements that are only rounding, which
/// a multiple of v does not repeat.
std::vector<Scalar> repeatable_product(FusedOperator& a, ConstView v);

/// A with damp I under it. An operator is applied to each unit vector of its lesser dimension.
/// Empty if there are over `most` entries, or if one is not finite.
std::optional<Matrix> real_entries(FusedOperator& a, FusedOperator& adjoint, double damp,
                                   Index most);

/// A column's elements, or their parts, and then zeros up to `length`.
std::vector<double> real_elements(ConstView column, Index length);
void store_elements(const std::vector<double>& elements, View column);

}  // namespace sparsa::detail
