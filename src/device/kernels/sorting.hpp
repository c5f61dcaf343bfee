// Scan and radix sort, for a GPU without CUB. No team waits for another.
#pragma once

#include "device/kernels/kernel.hpp"
#include "device/kernels/keys.hpp"

namespace sparsa::kernels {

inline constexpr int scan_chunk = 8192;

struct SumChunks {
  static constexpr int lanes = 256;
  const Index* numbers;
  Index count;
  Index* sums;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index chunk) const {
    const Index end = smaller(count, (chunk + 1) * scan_chunk);
    Index sum = 0;
    SPARSA_UNROLL_BY(8)
    for (Index i = chunk * scan_chunk + team.rank(); i < end; i += Team::size) sum += numbers[i];
    sum = team.sum(sum);
    if (team.rank() == 0) sums[chunk] = sum;
  }
};

/// Replaces each number by the sum of those before it in its chunk, plus the chunk's start.
struct ScanChunks {
  static constexpr int lanes = 256;
  static constexpr int run = 4;
  Index* numbers;
  Index count;
  /// Null for one chunk.
  const Index* starts;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index chunk) const {
    const Index end = smaller(count, (chunk + 1) * scan_chunk);
    Index carry = starts != nullptr ? starts[chunk] : 0;
    for (Index first = chunk * scan_chunk; first < end; first += Team::size * run) {
      const Index own = first + team.rank() * run;
      Index taken[run];
      Index sum = 0;
      SPARSA_UNROLL
      for (int k = 0; k < run; ++k) sum += taken[k] = own + k < end ? numbers[own + k] : 0;
      Index before = carry + team.sum_before(sum);
      SPARSA_UNROLL
      for (int k = 0; k < run; ++k) {
        if (own + k < end) numbers[own + k] = before;
        before += taken[k];
      }
      carry += team.sum(sum);
    }
  }
};

/// One pass of a radix sort. A team takes a tile of the keys.
struct DigitPass {
  static constexpr int tile = 2304;
  static constexpr int bits = 8;
  static constexpr int digits = 1 << bits;
  KeyRanking ranking;
  int shift;
  const std::uint32_t* keys;
  Index count;
  Index tiles;
  /// For each digit and, within that, each tile: its number of keys, and after a scan their place.
  Index* places;

  SPARSA_INLINE int size_of(Index which) const {
    return static_cast<int>(smaller<Index>(tile, count - which * tile));
  }
  SPARSA_INLINE int digit(Index which, int i) const {
    return static_cast<int>(ranking.rank(keys[which * tile + i]) >> shift & (digits - 1));
  }
};

struct CountDigits {
  static constexpr int lanes = 256;
  struct Scratch {
    int counts[DigitPass::digits];
  };
  DigitPass pass;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index which) const {
    int* counts = team.template scratch<Scratch>().counts;
    for (int d = team.rank(); d < pass.digits; d += Team::size) counts[d] = 0;
    team.sync();
    for (int i = team.rank(); i < pass.size_of(which); i += Team::size)
      atomic_add(counts + pass.digit(which, i), 1);
    team.sync();
    for (int d = team.rank(); d < pass.digits; d += Team::size)
      pass.places[d * pass.tiles + which] = counts[d];
  }
};

/// Sorts a tile's positions by the digit, so that the keys of one digit are written together.
template <class V>
struct MoveByDigit {
  static constexpr int lanes = 256;
  static constexpr int half_digits = 16;
  struct Scratch {
    /// A position, and above its 16 bits the digit.
    std::uint32_t items[2][DigitPass::tile];
    std::uint16_t counts[half_digits * lanes];
    Index shifts[DigitPass::digits];
  };
  DigitPass pass;
  /// Null for keys alone.
  const V* values;
  std::uint32_t* sorted_keys;
  V* sorted_values;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index which) const {
    auto& scratch = team.template scratch<Scratch>();
    std::uint32_t* items = scratch.items[0];
    const int size = pass.size_of(which);
    for (int i = team.rank(); i < size; i += Team::size) items[i] = pass.digit(which, i) << 16 | i;
    sort_by_half(team, scratch.counts, items, scratch.items[1], size, 16);
    sort_by_half(team, scratch.counts, scratch.items[1], items, size, 20);
    team.sync();
    for (int i = team.rank(); i < size; i += Team::size) {
      const std::uint32_t digit = items[i] >> 16;
      if (i == 0 || items[i - 1] >> 16 != digit)
        scratch.shifts[digit] = pass.places[digit * pass.tiles + which] - i;
    }
    team.sync();
    for (int i = team.rank(); i < size; i += Team::size) {
      const Index from = which * pass.tile + (items[i] & 0xffff);
      const Index to = scratch.shifts[items[i] >> 16] + i;
      sorted_keys[to] = pass.keys[from];
      if (values != nullptr) sorted_values[to] = values[from];
    }
  }

 private:
  /// Each lane counts, and then places, a run of items in their order, which keeps the sort stable.
  /// The run is of odd length, so that the lanes are on different banks.
  template <class Team>
  SPARSA_INLINE static void sort_by_half(Team& team, std::uint16_t* counts,
                                         const std::uint32_t* from, std::uint32_t* to, int size,
                                         int shift) {
    constexpr int run = DigitPass::tile / Team::size;
    const int begin = team.rank() * run;
    const int end = smaller(begin + run, size);
    const auto counter = [&](int i) -> std::uint16_t& {
      return counts[(from[i] >> shift) % half_digits * Team::size + team.rank()];
    };
    for (int d = 0; d < half_digits; ++d) counts[d * Team::size + team.rank()] = 0;
    team.sync();
    for (int i = begin; i < end; ++i) ++counter(i);
    team.sync();
    std::uint16_t* const share = counts + team.rank() * half_digits;
    int sum = 0;
    for (int k = 0; k < half_digits; ++k) sum += share[k];
    int before = team.sum_before(sum);
    for (int k = 0; k < half_digits; ++k) {
      const int count = share[k];
      share[k] = static_cast<std::uint16_t>(before);
      before += count;
    }
    team.sync();
    for (int i = begin; i < end; ++i) to[counter(i)++] = from[i];
  }
};

}  // namespace sparsa::kernels
