// The kernels of src/direct.
#include "direct/kernels/direct.hpp"
#include "direct/kernels/sensitivity.hpp"
#include "runtime/launch.cuh"

namespace sparsa::kernels {
namespace {

template <class W>
using WideOnly =
    cuda::Kernels<SurveyRows<W>, FillProbe<W>, MeasureProbe<W>, FindResidual<W>, AddStep<W>>;
const WideOnly<double> real;
const WideOnly<Complex<double>> complex;

template <class T>
using Rounding = cuda::Kernels<PerturbForm<T>>;
const cuda::ForEachScalar<Rounding> rounding;

}  // namespace
}  // namespace sparsa::kernels
