// A few distinct keys of one lane. No index is computed, so on a GPU they stay in registers.
#pragma once

#include "device/kernels/portable.hpp"

namespace sparsa::kernels {

template <int Room>
struct FewKeys {
  /// Unused places hold largest_int.
  int keys[Room];
  /// Once it is over `Room`, keys have been lost.
  int count = 0;

  SPARSA_INLINE FewKeys() {
    SPARSA_UNROLL
    for (int k = 0; k < Room; ++k) keys[k] = largest_int;
  }

  SPARSA_INLINE void insert(int key) {
    bool found = false;
    SPARSA_UNROLL
    for (int k = 0; k < Room; ++k) found |= keys[k] == key;
    if (found) return;
    SPARSA_UNROLL
    for (int k = Room - 1; k > 0; --k) keys[k] = keys[k - 1];
    keys[0] = key;
    ++count;
  }

  /// By odd-even transposition.
  SPARSA_INLINE void sort() {
    SPARSA_UNROLL_BY(1)
    for (int round = 0; round < count; round += 2) {
      order_pairs<0>();
      order_pairs<1>();
    }
  }

  /// Of a key that is among them, once they are sorted.
  SPARSA_INLINE int place_of(int key) const { return search(keys, key); }

 private:
  template <int First>
  SPARSA_INLINE void order_pairs() {
    SPARSA_UNROLL
    for (int k = First; k + 1 < Room; k += 2) {
      const int low = smaller(keys[k], keys[k + 1]);
      keys[k + 1] = larger(keys[k], keys[k + 1]);
      keys[k] = low;
    }
  }

  /// A binary search that selects each half's values.
  template <int Size>
  SPARSA_INLINE static int search(const int (&sorted)[Size], int key) {
    if constexpr (Size == 1) {
      return 0;
    } else {
      constexpr int half = (Size + 1) / 2;
      const bool upper = key >= sorted[half];
      int chosen[half];
      SPARSA_UNROLL
      for (int k = 0; k < half; ++k) {
        chosen[k] = !upper ? sorted[k] : half + k < Size ? sorted[(half + k) % Size] : largest_int;
      }
      return (upper ? half : 0) + search(chosen, key);
    }
  }
};

}  // namespace sparsa::kernels
