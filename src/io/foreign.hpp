// Formats that the core does not read, known by their first bytes.
#pragma once

#include <string_view>

namespace sparsa::detail::io {

/// Says what the file is and what to do, if it starts as such a format or as no text does.
void refuse_foreign(std::string_view head);

}  // namespace sparsa::detail::io
