#include "sparse/spgemm/sort_columns.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "device/kernels/portable.hpp"

namespace sparsa::detail {
namespace {

constexpr int rank_sort_block = sort_padding;
constexpr int longest_rank_sort = 96;

/// Quadratic, but vectorised and free of branches. `keys` has room for a block of padding.
void rank_sort(int* keys, int count, int* sorted) {
  std::fill_n(keys + count, rank_sort_block, kernels::largest_int);
  for (int first = 0; first < count; first += rank_sort_block) {
    std::array<int, rank_sort_block> ranks{};
    for (int j = 0; j < count; ++j) {
#pragma omp simd
      for (int k = 0; k < rank_sort_block; ++k) ranks[k] += keys[j] < keys[first + k] ? 1 : 0;
    }
    for (int k = 0; k < std::min(rank_sort_block, count - first); ++k) {
      sorted[ranks[k]] = keys[first + k];
    }
  }
}

void radix_sort(int* keys, int count, int low, int high, int* sorted) {
  constexpr int widest_digit = 9;
  const auto bits = static_cast<int>(std::bit_width(static_cast<unsigned>(high - low)));
  const int passes = (bits + widest_digit - 1) / widest_digit;
  const int digit_bits = (bits + passes - 1) / passes;
  const int digits = 1 << digit_bits;
  int* from = keys;
  int* to = sorted;
  for (int shift = 0; shift < bits; shift += digit_bits) {
    const auto digit = [=](int key) { return (key - low) >> shift & (digits - 1); };
    std::array<int, 1 << widest_digit> places{};
    for (int i = 0; i < count; ++i) ++places[digit(from[i])];
    std::exclusive_scan(places.begin(), places.begin() + digits, places.begin(), 0);
    for (int i = 0; i < count; ++i) to[places[digit(from[i])]++] = from[i];
    std::swap(from, to);
  }
  if (from != sorted) std::copy_n(from, count, sorted);
}

}  // namespace

void sort_columns(int* columns, int count, int low, int high, int* sorted) {
  if (count <= longest_rank_sort) {
    rank_sort(columns, count, sorted);
  } else {
    radix_sort(columns, count, low, high, sorted);
  }
}

}  // namespace sparsa::detail
