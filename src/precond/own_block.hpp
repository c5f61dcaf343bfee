// A single-level preconditioner on each rank's own rows and columns, which sends no message.
#pragma once

#include "precond/factory.hpp"

namespace sparsa::detail {

/// As make_single_level, for a rank's rows of a divided matrix.
std::unique_ptr<Preconditioner> make_on_own_block(std::string_view name, const Matrix& a,
                                                  const SingleLevelSettings& settings);

}  // namespace sparsa::detail
