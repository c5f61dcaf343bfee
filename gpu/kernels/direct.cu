// The kernels of src/direct.
#include "direct/kernels/direct.hpp"
#include "direct/kernels/scaled.hpp"
#include "direct/kernels/sensitivity.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

template <class W>
using WideOnly = gpu::Kernels<SurveyRows<W>, FillProbe<W>, MeasureProbe<W>, CountUncancelledRows<W>,
                              FindResidual<W>, AddStep<W>, ScaleMatchedRows<W>, MarkWeakRows<W>>;
const WideOnly<double> real;
const WideOnly<Complex<double>> complex;

template <class T>
using AnyScalar = gpu::Kernels<PerturbForm<T>, ScaleSide<T>>;
const gpu::ForEachScalar<AnyScalar> any_scalar;

}  // namespace
}  // namespace sparsa::kernels
