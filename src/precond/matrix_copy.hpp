// For an inspection that needs more of a matrix than a view gives.
#pragma once

#include "analysis/analysis.hpp"

namespace sparsa::detail {

/// It has its own values, but must not outlive the view's pattern.
inline Matrix copy_of(MatrixView a) {
  return {PatternPtr(PatternPtr(), &a.pattern), a.values.dtype, packed_copy(a.values).buffer};
}

}  // namespace sparsa::detail
