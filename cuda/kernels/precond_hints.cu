// The kernels that check a caller's hints.
#include "precond/kernels/hints.hpp"
#include "runtime/launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<FindFraction> untyped;

template <class T>
using Typed = cuda::Kernels<FindBrokenEntry<T>, FindFalseEdge<T>>;
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
