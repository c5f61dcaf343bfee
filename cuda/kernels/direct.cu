// The kernels of src/direct.
#include "direct/kernels/direct.hpp"
#include "direct/kernels/scaled.hpp"
#include "direct/kernels/sensitivity.hpp"
#include "runtime/launch.cuh"

namespace sparsa::kernels {
namespace {

template <class W>
using WideOnly =
    cuda::Kernels<SurveyRows<W>, FillProbe<W>, MeasureProbe<W>, CountUncancelledRows<W>,
                  FindResidual<W>, AddStep<W>, ScaleMatchedRows<W>, MarkWeakRows<W>>;
const WideOnly<double> real;
const WideOnly<Complex<double>> complex;

template <class T>
using AnyScalar = cuda::Kernels<PerturbForm<T>, ScaleSide<T>>;
const cuda::ForEachScalar<AnyScalar> any_scalar;

}  // namespace
}  // namespace sparsa::kernels
