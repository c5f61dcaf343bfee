// Sorting one row's columns on the CPU, without the mispredicted branches of a comparison sort.
#pragma once

namespace sparsa::detail {

inline constexpr int sort_padding = 16;

/// Sorts distinct columns that lie in [low, high] into `sorted`. It overwrites `columns`, and
/// `sort_padding` elements after them.
void sort_columns(int* columns, int count, int low, int high, int* sorted);

}  // namespace sparsa::detail
