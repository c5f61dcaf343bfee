// Reading Rutherford-Boeing, and Harwell-Boeing, its older form.
#pragma once

#include "io/objects.hpp"
#include "io/text.hpp"

namespace sparsa::detail::io {

/// Whether the lines to come open such a file.
bool is_boeing(Text& text);

/// The matrix A, and its full right-hand sides b if the request can mean them.
Objects read_boeing(Text& text, const Request& request);

}  // namespace sparsa::detail::io
