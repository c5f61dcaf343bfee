// The kernels of src/direct/numeric. Each scalar type has a file, since they take long to compile.
#pragma once

#include "direct/numeric/kernels/finish_block.hpp"
#include "direct/numeric/kernels/mirror.hpp"
#include "direct/numeric/kernels/pivots.hpp"
#include "direct/numeric/kernels/solve_block.hpp"
#include "direct/numeric/kernels/start_block.hpp"
#include "direct/numeric/kernels/substitute.hpp"
#include "run/list.hpp"

namespace sparsa::kernels::frontal {

template <class... Work>
using Shared = gpu::Kernels<OverShares<Work>...>;

template <class W>
struct NumericKernels {
  Shared<FactorSmall<W>, AssembleLarge<W>, StartBlock<W>, SolveBlock<W>, FinishBlock<W>,
         UpdateLarge<W>, MirrorStretches<W>>
      factoring;
  Shared<RiseLight<W>, FallLight<W>, SolveStretch<W, true>, SolveStretch<W, false>, RiseBelow<W>,
         FallInto<W>, FallBeside<W>>
      solving;
  gpu::Kernels<SumPivots<W>> pivots;
};

}  // namespace sparsa::kernels::frontal
