// The kernels of src/batch.
#include "batch/kernels/band.hpp"
#include "batch/kernels/krylov.hpp"
#include "runtime/launch.cuh"

namespace sparsa::kernels {
namespace {

template <class W>
using Attempts = cuda::Kernels<AttemptByWarps<MemberBand<W>>, AttemptByBlocks<MemberBand<W>>,
                               AttemptByBlocks<MemberKrylov<W>>>;
const Attempts<double> real;
const Attempts<Complex<double>> complex;

template <class T>
using Assembling = cuda::Kernels<SumMemberDuplicates<T>>;
const cuda::ForEachScalar<Assembling> assembling;

}  // namespace
}  // namespace sparsa::kernels
