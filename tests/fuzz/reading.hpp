// What must hold of any file that is read.
#pragma once

#include <string_view>

namespace fuzz {

/// The bytes are refused with a line and a cause, or give a valid matrix. That matrix comes back
/// after writing, and from the same text in another encoding.
void check_reading(std::string_view bytes);

}  // namespace fuzz
