// One pass of a radix sort on the host.
#pragma once

#include <utility>
#include <vector>

#include "device/cpu/rounds.hpp"

namespace sparsa::detail {

/// One run of items for each thread, or one in all if they are few.
inline Index part_count(Index items) { return items < 65536 ? 1 : thread_count(); }

/// Calls move(i, target) for each item, with its place in a stable sort by the low `bits` of
/// number(i).
template <class Number, class Move>
void radix_pass(Index count, int bits, Number number, Move move) {
  const Index parts = part_count(count);
  const int digits = 1 << bits;
  const auto digit = [=](Index i) { return number(i) & (digits - 1); };

  std::vector<std::vector<Index>> places(parts, std::vector<Index>(digits));
  in_rounds(count, parts, [&](Index part, Index begin, Index end) {
    Index* counts = places[part].data();
    for (Index i = begin; i < end; ++i) ++counts[digit(i)];
  });
  Index next = 0;
  for (int d = 0; d < digits; ++d) {
    for (auto& place : places) next += std::exchange(place[d], next);
  }
  in_rounds(count, parts, [&](Index part, Index begin, Index end) {
    Index* place = places[part].data();
    for (Index i = begin; i < end; ++i) move(i, place[digit(i)]++);
  });
}

}  // namespace sparsa::detail
