// The bytes of a module.
#pragma once

#include <string_view>

namespace sparsa::detail {

/// That it is text, or a cubin or fatbin that ends no earlier than its headers say. The driver is
/// not told an image's size, and would read past the end of one that was cut short.
void check_image(std::string_view image);

}  // namespace sparsa::detail
