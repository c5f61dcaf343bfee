// ILU(0), or IC(0) if `cholesky`.
#pragma once

#include "precond/factory.hpp"

namespace sparsa::detail {

std::unique_ptr<SingleLevel> make_incomplete(const Matrix& a, bool cholesky, RowOrder order);

}  // namespace sparsa::detail
