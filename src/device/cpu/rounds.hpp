// Long parallel work, one part for each thread, with polls for interruption in between.
#pragma once

#include <algorithm>

#include "device/buffer.hpp"
#include "device/cpu/parallel.hpp"

namespace sparsa::detail {

/// Cuts the items into equal parts, and calls work(part, begin, end) for the pieces of each part in
/// order. The parts advance side by side, so there is a poll after each round of pieces.
template <class Work>
void in_rounds(Index items, Index parts, const Work& work) {
  constexpr Index piece = Index{1} << 21;
  for (Index taken = 0; taken * parts < items; taken += piece) {
    parallel_for(
        parts,
        [&](Index part) {
          const Index begin = items * part / parts + taken;
          work(part, begin, std::min(begin + piece, items * (part + 1) / parts));
        },
        Sharing::even);
  }
}

/// Touches the pages of new host memory before scattered writes. Otherwise the first round would
/// take all the page faults, and delay the first poll.
inline Buffer with_pages(Buffer fresh) {
  constexpr Index page = 4096;
  constexpr Index piece = Index{1} << 21;
  parallel_for(
      fresh.bytes() / piece,
      [&](Index i) {
        for (Index at = 0; at < piece; at += page) fresh.as<char>()[i * piece + at] = 0;
      },
      Sharing::even);
  return fresh;
}

}  // namespace sparsa::detail
