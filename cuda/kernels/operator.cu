// The kernels of src/operator.
#include "operator/kernels/add_blocks.hpp"
#include "operator/kernels/diagonals.hpp"
#include "operator/kernels/subset.hpp"
#include "runtime/launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<MarkLabel, NumberMembers, CountPartRows> plain;

template <class T>
using Typed = cuda::Kernels<AddBlocks<T>, ConjugateBlock<T>, MoveMembers<T>, FillPartRows<T>,
                            ScaleBothSides<T>, ProductDiagonal<T>>;
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
