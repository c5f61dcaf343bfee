// The kernels of src/dense, and the keys of a sort.
#include "dense/kernels/random.hpp"
#include "dense/kernels/vectors.hpp"
#include "device/kernels/keys.hpp"
#include "runtime/launch.cuh"

namespace sparsa::kernels {
namespace {

template <class T>
using VectorsKernels =
    cuda::Kernels<VectorAxpy<T>, VectorScale<T>, VectorDot<T>, VectorSquares<T>, MixSigns<T>>;
const cuda::Kernels<FillHashed<double>, FillHashed<Complex<double>>> random;
const cuda::ForEachScalar<VectorsKernels> vectors;

const cuda::Kernels<RankKeys, WidenUnsigned> keys;

}  // namespace
}  // namespace sparsa::kernels
