// The kernels that check a caller's hints.
#include "precond/kernels/hints.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<FindFraction> untyped;

template <class T>
using Typed = gpu::Kernels<FindBrokenEntry<T>, FindFalseEdge<T>>;
const gpu::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
