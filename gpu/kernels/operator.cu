// The kernels of src/operator.
#include "operator/kernels/add_blocks.hpp"
#include "operator/kernels/diagonals.hpp"
#include "operator/kernels/subset.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<MarkLabel, NumberMembers, CountPartRows> plain;

template <class T>
using Typed = gpu::Kernels<AddBlocks<T>, ConjugateBlock<T>, MoveMembers<T>, FillPartRows<T>,
                           ScaleBothSides<T>, ProductDiagonal<T>>;
const gpu::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
