// Reading hypre's IJ files: NAME.00000, NAME.00001 and so on, one for each rank.
#pragma once

#include "io/table.hpp"

namespace sparsa::detail::io {

/// NAME.00000 if that exists and NAME does not; else the path itself.
std::filesystem::path first_part_or_same(const std::filesystem::path& path);

/// Whether this table, which came from `path`, is one such part.
bool is_hypre(const Table& table, const std::filesystem::path& path);

/// The whole matrix or vector. The other parts are read from beside `path`.
Object read_hypre(Table table, const std::filesystem::path& path);

}  // namespace sparsa::detail::io
