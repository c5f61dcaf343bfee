// The kernels of cpr, in src/precond/block.
#include "precond/block/kernels/node_fields.hpp"
#include "runtime/launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<TryNodeFields, ListNodeUnknowns> plain;

template <class T>
using Typed =
    cuda::Kernels<InvertNodeDiagonals<T>, MeasureEllipticity<T>, PickInverseRows<T>, AddToField<T>>;
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
