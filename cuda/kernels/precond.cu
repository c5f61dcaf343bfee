// The kernels of src/precond.
#include "precond/kernels/blocks.hpp"
#include "runtime/launch.cuh"

namespace sparsa::kernels {
namespace {

template <class T>
using Typed = cuda::Kernels<MeasureRowSizes<T>, InvertJacobiBlocks<T>, ApplyJacobiBlocks<T>>;
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
