// The kernels that src/krylov launches.
#include "kernels/cg.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

template <class T>
using Typed = cuda::Kernels<CgStart<T>, CgResidual<T>, CgDirection<T>, CgLastStep<T>>;
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
