// A vector whose page faults are not all taken by one thread.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <vector>

#include "device/cpu/parallel.hpp"

namespace sparsa::detail {

/// Of zeros.
template <class T>
std::vector<T> large_vector(Index count) {
  constexpr Index page = 4096;
  constexpr Index huge_page = Index{2} << 20;
  std::vector<T> elements;
  elements.reserve(count);
  const auto skipped =
      static_cast<Index>(-reinterpret_cast<std::uintptr_t>(elements.data()) % huge_page);
  const Index pieces = (count * Index{sizeof(T)} - skipped) / huge_page;
  if (pieces > 1) {
    char* first = reinterpret_cast<char*>(elements.data()) + skipped;
    madvise(first, pieces * huge_page, MADV_HUGEPAGE);
    parallel_for(pieces, [&](Index i) {
      for (Index at = 0; at < huge_page; at += page) first[i * huge_page + at] = 0;
    });
  }
  elements.resize(count);
  return elements;
}

}  // namespace sparsa::detail
