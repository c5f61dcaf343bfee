// What must hold of any file that is read.
#pragma once

#include <string>
#include <string_view>

namespace fuzz {

/// The bytes are refused with a cause, or give a valid matrix. That matrix comes back
/// after writing, and from the same text in another encoding.
void check_reading(std::string_view bytes);

/// The same bytes, read as the command line would: the choice picks a role, a name and a symmetry.
void check_request(std::string_view bytes, unsigned choice);

/// The file is refused with a cause, after a name that starts with `stem`, or gives a valid matrix.
void check_path(const std::string& path, const std::string& stem, unsigned choice);

}  // namespace fuzz
