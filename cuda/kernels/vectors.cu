// The kernels of axpy, scal, dot and nrm2.
#include "kernels/vectors.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

template <class T>
using Typed = cuda::Kernels<VectorAxpy<T>, VectorScale<T>, VectorDot<T>, VectorSquares<T>>;
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
