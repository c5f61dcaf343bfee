// Checks on the arguments of a least-squares problem.
#pragma once

#include <sparsa/lstsq.hpp>

namespace sparsa::detail {

/// Returns A as `placed` does.
MatrixOrOperator checked_problem(const MatrixOrOperator& a, ConstView b, View x,
                                 std::optional<ConstView> x0, const LstsqOptions& options);

}  // namespace sparsa::detail
