// The kernels of src/batch.
#include "batch/kernels/band.hpp"
#include "batch/kernels/krylov.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

template <class W>
using Attempts = gpu::Kernels<AttemptByWarps<MemberBand<W>>, AttemptByBlocks<MemberBand<W>>,
                              AttemptByBlocks<MemberKrylov<W>>>;
const Attempts<double> real;
const Attempts<Complex<double>> complex;

template <class T>
using Assembling = gpu::Kernels<SumMemberDuplicates<T>>;
const gpu::ForEachScalar<Assembling> assembling;

}  // namespace
}  // namespace sparsa::kernels
