// The kernels that src/direct launches.
#include "kernels/direct.hpp"
#include "kernels/sensitivity.hpp"
#include "launch.cuh"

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
