// A header that only the other compilers can read.
#pragma once

#include <sparsa/portable.hpp>

#ifdef SPARSA_SHADER
#error "as if this used something of CUDA's"
#endif

struct Unparsed {
  SPARSA_PORTABLE int operator()(sparsa::Index /*i*/) const { return 1; }
};

SPARSA_GPU_KERNELS(Unparsed);
