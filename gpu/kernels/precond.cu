// The kernels of src/precond.
#include "precond/kernels/blocks.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

template <class T>
using Typed = gpu::Kernels<MeasureRowSizes<T>, InvertJacobiBlocks<T>, ApplyJacobiBlocks<T>>;
const gpu::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
