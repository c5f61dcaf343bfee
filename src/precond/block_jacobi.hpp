// The inverses of dense blocks on the diagonal.
#pragma once

#include "precond/factory.hpp"

namespace sparsa::detail {

std::unique_ptr<SingleLevel> make_block_jacobi(const Matrix& a,
                                               const SingleLevelSettings& settings);

}  // namespace sparsa::detail
