// Refusing a caller's array that holds NaN or infinity, with the place of the first.
#pragma once

#include "dense/views.hpp"

namespace sparsa::detail {

/// A packed copy in a type of double precision. Throws ValueError, with `name`.
Block finite_copy(ConstView source, const char* name, Device device, Dtype dtype);
void require_finite(ConstView source, const char* name);

}  // namespace sparsa::detail
