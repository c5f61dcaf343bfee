// Reading Rutherford-Boeing, and Harwell-Boeing, its older form.
#pragma once

#include "io/entries.hpp"
#include "io/text.hpp"

namespace sparsa::detail::io {

/// Whether the lines to come open such a file.
bool is_boeing(Text& text);

/// The matrix alone: right-hand sides after it are passed over.
Entries read_boeing(Text& text);

}  // namespace sparsa::detail::io
