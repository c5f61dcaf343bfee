// One thread's work space for the rows of a product on the CPU. Its size follows the longest row,
// never the number of columns.
#pragma once

#include <algorithm>
#include <bit>
#include <sparsa/types.hpp>
#include <vector>

namespace sparsa::detail {

/// For a row whose columns lie so close together that their low bits tell them apart.
struct DirectSlots {
  /// The last row that used each slot.
  int* rows;
  unsigned mask;
  int row;

  unsigned find(int column) const { return static_cast<unsigned>(column) & mask; }
  /// Whether the slot was free.
  bool take(unsigned slot, int /*column*/) const {
    const bool free = rows[slot] != row;
    rows[slot] = row;
    return free;
  }
  /// Whether these sorted columns have consecutive slots.
  bool are_neighbours(const int* sorted, int count) const {
    return Index{find(sorted[count - 1])} - find(sorted[0]) == count - 1;
  }
};

/// For any other row: a hash table with linear probing.
struct HashedSlots {
  int* columns;
  unsigned mask;
  int shift;

  /// An empty table of at least so many slots, in `columns`.
  static HashedSlots cleared(std::vector<int>& columns, Index least) {
    const auto size = static_cast<unsigned>(std::bit_ceil<std::size_t>(least));
    columns.assign(size, -1);
    return {columns.data(), size - 1, 32 - std::countr_zero(size)};
  }

  unsigned find(int column) const {
    unsigned slot = static_cast<unsigned>(column) * 2654435761U >> shift;
    // One test for "this column or free", as a branch on which of the two would be mispredicted.
    while (std::min<unsigned>(columns[slot] ^ column, ~columns[slot]) != 0)
      slot = (slot + 1) & mask;
    return slot;
  }
  bool take(unsigned slot, int column) const {
    const bool free = columns[slot] != column;
    columns[slot] = column;
    return free;
  }
  static bool are_neighbours(const int* /*sorted*/, int /*count*/) { return false; }
};

class SlotTables {
 public:
  /// Returns work(slots), with free slots for up to `most` columns within `span` of each other.
  template <class Work>
  auto with_slots(Index row, Index span, Index most, const Work& work) {
    if (span <= std::max(always_direct, 8 * most)) {
      if (std::ssize(rows_) < span) rows_.assign(std::bit_ceil<std::size_t>(span), -1);
      const auto mask = static_cast<unsigned>(rows_.size() - 1);
      return work(DirectSlots{rows_.data(), mask, static_cast<int>(row)});
    }
    return work(HashedSlots::cleared(columns_, 8 * most));
  }

 private:
  /// Tables of this many slots stay in a core's cache.
  static constexpr Index always_direct = Index{1} << 18;
  std::vector<int> rows_;
  std::vector<int> columns_;
};

/// At least `size` elements; new ones are zero.
template <class T>
T* grown(std::vector<T>& elements, Index size) {
  if (std::ssize(elements) < size) elements.resize(size);
  return elements.data();
}

}  // namespace sparsa::detail
