// CUB's radix sort, called directly with the keys' own type.
#pragma once

#include <cstddef>

namespace bench::cub {

/// Two arrays of keys and two of values. The input is in the first of each.
struct Arrays {
  void* keys[2];
  void* values[2];
  int count;
};

/// Each is queued on the default stream, and returns which arrays will hold the result. Without
/// `scratch` it only sets `bytes`.
int sort_unsigned(const Arrays& arrays, void* scratch, std::size_t& bytes);
int sort_floats_descending(const Arrays& arrays, void* scratch, std::size_t& bytes);
int sort_ints_with_ints(const Arrays& arrays, void* scratch, std::size_t& bytes);
int sort_floats_with_longs(const Arrays& arrays, void* scratch, std::size_t& bytes);

}  // namespace bench::cub
