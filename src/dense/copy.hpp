// What every copy between callers' views requires of them.
#pragma once

#include <sparsa/view.hpp>

namespace sparsa::detail {

void check_copy(ConstView from, View to);

}  // namespace sparsa::detail
