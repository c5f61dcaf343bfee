// The kernels that src/amg launches to make the adjoint of a cycle.
#include "kernels/amg_adjoint.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<MirrorDense<double>, MirrorDense<Complex<double>>> wide;

template <class T>
using Typed = cuda::Kernels<MirrorScaled<T>>;
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
