// The kernels that src/direct launches.
#include "kernels/direct.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

template <class W>
using WideOnly = cuda::Kernels<SurveyRows<W>, FillProbe<W>, MeasureProbe<W>, FindResidual<W>>;
const WideOnly<double> real;
const WideOnly<Complex<double>> complex;

}  // namespace
}  // namespace sparsa::kernels
