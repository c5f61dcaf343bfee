// Text on its way to a file: made, and gzipped if the name asks for it, on all threads.
#pragma once

#include <filesystem>
#include <functional>
#include <sparsa/types.hpp>
#include <string>

namespace sparsa::detail::io {

/// Writes `count` pieces, at least one, in order. `make(i, text)` sets `text` to piece i.
void write_pieces(const std::filesystem::path& path, Index count,
                  const std::function<void(Index, std::string&)>& make);

}  // namespace sparsa::detail::io
