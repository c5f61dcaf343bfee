// One kernel that a shader can hold, after three that none can.
#pragma once

#include <cstdio>
#include <sparsa/portable.hpp>

struct Recursive {
  SPARSA_PORTABLE sparsa::Index operator()(sparsa::Index i) const {
    return i < 2 ? i : (*this)(i - 1) + (*this)(i - 2);
  }
};

struct Printing {
  SPARSA_PORTABLE void operator()(sparsa::Index i) const { std::printf("%ld\n", i); }
};

inline int calls = 0;

struct Counting {
  SPARSA_PORTABLE void operator()(sparsa::Index /*i*/) const { ++calls; }
};

inline void check(bool holds) {
  if (!holds) throw holds;
}

struct Scaled {
  SPARSA_PORTABLE sparsa::Index operator()(sparsa::Index i) const { return FACTOR * i; }
};

SPARSA_GPU_KERNELS(Recursive, Printing, Counting, Scaled);
