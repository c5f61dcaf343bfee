// SciPy's arrays of values may go on past a matrix's entries.
#pragma once

#include <sparsa/sparse.hpp>

namespace sparsa::detail {

/// The same matrix, whose new values may come with `count` more at their end, which are ignored.
SPARSA_API Csr with_spare_values(const Csr& a, Index count);

}  // namespace sparsa::detail
