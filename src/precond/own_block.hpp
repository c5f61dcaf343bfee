// A preconditioner on each rank's own rows and columns, which sends no message.
#pragma once

#include "precond/tree/type.hpp"

namespace sparsa::detail {

/// `make` gets the whole matrix, unless that is divided and the set-up has no gathering.
std::unique_ptr<Preconditioner> on_own_block(
    const NodeSetup& setup,
    const std::function<std::unique_ptr<Preconditioner>(const Matrix&)>& make);

}  // namespace sparsa::detail
