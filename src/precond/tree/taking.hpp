// A caller's labels, points and sparse matrices, checked and brought to the solver's device. Each
// function throws ValueError or TypeError, with `name`, for what does not fit.
#pragma once

#include <sparsa/sparse.hpp>
#include <string>

#include "operator/derivation.hpp"

namespace sparsa::detail {

/// One float64 column, with an integer for each row of `a`.
Block take_labels(ConstView labels, const std::string& name, const Matrix& a);

/// A finite float64 row of 2 or 3 for each point.
Block take_points(ConstView points, const std::string& name, Device device);

/// A finite matrix of the type and device of `a`, of which this rank has `rows` rows and owns
/// `own_columns` columns. Collective unless `ranks`, which is any halo of these ranks, is null.
/// `why` ends the message about a wrong shape.
Divided take_matrix(const Csr& given, const std::string& name, const Matrix& a,
                    const HaloPtr& ranks, Index rows, Index own_columns, std::string_view why);

/// As take_matrix, with a row for each of `a` and a column for each of the `vertices`.
Divided take_gradient(const Csr& given, const std::string& name, const Matrix& a,
                      const HaloPtr& ranks, const Block& vertices);

}  // namespace sparsa::detail
