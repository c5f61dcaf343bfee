// The kernels of src/sparse/spmm.
#include "run/list.hpp"
#include "sparse/spmm/kernels/sddmm.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<CountDiagonals> untyped;

template <class T>
using Typed =
    gpu::Kernels<PackRows<T>, SampledProduct<T>, BlockProduct<CsrBlockRows<T>, Pack<T>, 1>,
                 BlockProduct<CsrBlockRows<T>, Pack<T>, 2>,
                 BlockProduct<DiagonalBlockRows<T>, Pack<T>, 1>,
                 BlockProduct<DiagonalBlockRows<T>, Pack<T>, 2>,
                 BlockProduct<DiagonalBlockRows<T>, Single<T>, strided_columns<T>>>;
const gpu::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
