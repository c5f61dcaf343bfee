#include <cstdint>
#include <cub/device/device_radix_sort.cuh>

#include "gpu/cub/sort.hpp"

namespace bench::cub {
namespace {

using Sort = ::cub::DeviceRadixSort;

template <class T>
::cub::DoubleBuffer<T> both(void* const (&arrays)[2]) {
  return {static_cast<T*>(arrays[0]), static_cast<T*>(arrays[1])};
}

template <class Key, class Value>
int sort_pairs(const Arrays& arrays, void* scratch, std::size_t& bytes) {
  auto keys = both<Key>(arrays.keys);
  auto values = both<Value>(arrays.values);
  Sort::SortPairs(scratch, bytes, keys, values, arrays.count);
  return keys.selector;
}

}  // namespace

int sort_unsigned(const Arrays& arrays, void* scratch, std::size_t& bytes) {
  auto keys = both<unsigned>(arrays.keys);
  Sort::SortKeys(scratch, bytes, keys, arrays.count);
  return keys.selector;
}

int sort_floats_descending(const Arrays& arrays, void* scratch, std::size_t& bytes) {
  auto keys = both<float>(arrays.keys);
  Sort::SortKeysDescending(scratch, bytes, keys, arrays.count);
  return keys.selector;
}

int sort_ints_with_ints(const Arrays& arrays, void* scratch, std::size_t& bytes) {
  return sort_pairs<int, int>(arrays, scratch, bytes);
}

int sort_floats_with_longs(const Arrays& arrays, void* scratch, std::size_t& bytes) {
  return sort_pairs<float, std::int64_t>(arrays, scratch, bytes);
}

}  // namespace bench::cub
