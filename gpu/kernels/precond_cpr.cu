// The kernels of cpr, in src/precond/block.
#include "precond/block/kernels/node_fields.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<TryNodeFields, ListNodeUnknowns> plain;

template <class T>
using Typed =
    gpu::Kernels<InvertNodeDiagonals<T>, MeasureEllipticity<T>, PickInverseRows<T>, AddToField<T>>;
const gpu::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
