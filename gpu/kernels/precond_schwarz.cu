// The kernels of overlapping Schwarz, in src/precond/block.
#include "precond/block/kernels/schwarz.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

template <class T>
using SchwarzKernels = gpu::Kernels<PickOrZero<T, int>, PickOrZero<T, Index>, SumCopies<T>,
                                    AddToRows<T>, SumImaginaryParts<T>, CloseCutRows<T>>;
const gpu::ForEachScalar<SchwarzKernels> schwarz;

}  // namespace
}  // namespace sparsa::kernels
