// The kernels that src/amg launches to load and run a cycle.
#include "kernels/amg_cycle.hpp"
#include "kernels/amg_scaling.hpp"
#include "kernels/blocks_build.hpp"
#include "kernels/dense_inverse.hpp"
#include "products.cuh"

namespace sparsa::kernels {
namespace {

template <class T>
struct Typed {
  cuda::Kernels<CountTiedRows<T>, ScatterIntoBlocks<T>, ScaleForCycle<T>, LanczosStart<T>,
                LanczosDots<T>, LanczosAdvance<T>, FindGain<T>, EnterCycle<T, Narrow<T>>,
                EnterCycle<T, Wide<T>>, LeaveCycle<T, Narrow<T>>, LeaveCycle<T, Wide<T>>,
                ApplyInverse<T>, RowProduct<BlockRows<T>, CycleStep<T>>>
      plain;
  cuda::Products<T, CycleStep<T>> steps;
};
const cuda::ForEachScalar<Typed> typed;

const cuda::Kernels<RowProduct<BlockRows<float>, PackedCycleStep>> packed_blocks;
const cuda::Products<float, PackedCycleStep> packed_steps;

}  // namespace
}  // namespace sparsa::kernels
