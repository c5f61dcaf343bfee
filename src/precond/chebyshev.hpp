// A fixed polynomial in the matrix, scaled by its diagonal.
#pragma once

#include "precond/factory.hpp"

namespace sparsa::detail {

std::unique_ptr<SingleLevel> make_chebyshev(const Matrix& a, const SingleLevelSettings& settings);

}  // namespace sparsa::detail
