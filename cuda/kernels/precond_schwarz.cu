// The kernels of overlapping Schwarz, in src/precond/block.
#include "precond/block/kernels/schwarz.hpp"
#include "runtime/launch.cuh"

namespace sparsa::kernels {
namespace {

template <class T>
using SchwarzKernels = cuda::Kernels<PickOrZero<T, int>, PickOrZero<T, Index>, SumCopies<T>,
                                     AddToRows<T>, SumImaginaryParts<T>, CloseCutRows<T>>;
const cuda::ForEachScalar<SchwarzKernels> schwarz;

}  // namespace
}  // namespace sparsa::kernels
