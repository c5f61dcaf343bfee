// The kernels of src/precond/amg.
#include "precond/amg/coarsening/kernels/blocks_build.hpp"
#include "precond/amg/kernels/adjoint.hpp"
#include "precond/amg/kernels/cycle.hpp"
#include "precond/amg/kernels/dense_inverse.hpp"
#include "precond/amg/kernels/node_product.hpp"
#include "precond/amg/kernels/phases.hpp"
#include "precond/amg/kernels/scaling.hpp"
#include "products.hpp"
#include "run/list.hpp"
#include "sparse/spmv/kernels/slices_build.hpp"

namespace sparsa::kernels {
namespace {

template <class T>
struct CycleKernels {
  gpu::Kernels<CountTiedRows<T>, ScatterIntoBlocks<T>, ScaleForCycle<T>,
               FillSliceValues<T, ScaledEntries<T>>, LanczosStart<T>, LanczosDots<T>,
               LanczosAdvance<T>, FindGain<T>, EnterCycle<T, Narrow<T>>, EnterCycle<T, Wide<T>>,
               LeaveCycle<T, Narrow<T>>, LeaveCycle<T, Wide<T>>, ApplyInverse<T>, NodeProduct<T, 2>,
               NodeProduct<T, 3>, RowProduct<BlockRows<T>, CycleStep<T>>>
      plain;
  gpu::Products<T, CycleStep<T>> steps;
};
const gpu::ForEachScalar<CycleKernels> cycle;

const gpu::Kernels<RowProduct<BlockRows<float>, PackedCycleStep>> packed_blocks;
const gpu::Products<float, PackedCycleStep> packed_steps;

const gpu::Kernels<StoreWeights, MirrorDense<double>, MirrorDense<Complex<double>>> wide;
const gpu::Kernels<MeasurePhases, TakeTurnedRealParts, FindImaginary> complex_symmetric;

template <class T>
using AdjointKernels = gpu::Kernels<MirrorScaled<T>>;
const gpu::ForEachScalar<AdjointKernels> adjoint;

}  // namespace
}  // namespace sparsa::kernels
