// The kernels of src/dense, and the keys of a sort.
#include "dense/kernels/random.hpp"
#include "dense/kernels/vectors.hpp"
#include "device/kernels/keys.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

template <class T>
using VectorsKernels =
    gpu::Kernels<VectorAxpy<T>, VectorScale<T>, VectorDot<T>, VectorSquares<T>, MixSigns<T>>;
const gpu::Kernels<FillHashed<double>, FillHashed<Complex<double>>> random;
const gpu::ForEachScalar<VectorsKernels> vectors;

const gpu::Kernels<RankKeys, WidenUnsigned> keys;

}  // namespace
}  // namespace sparsa::kernels
