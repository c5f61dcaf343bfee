// The kernels of src/eigen/krylov.
#include "eigen/krylov/kernels/arnoldi.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

template <class T>
using Typed = gpu::Kernels<ArnoldiSlabProducts<T>, ArnoldiSumProducts<T>, ArnoldiProject<T>,
                           ArnoldiExtend<T>, CombineBasis<T>>;
const Typed<double> float64;
const Typed<Complex<double>> complex128;

}  // namespace
}  // namespace sparsa::kernels
