// The kernels of GMRES and MINRES.
#include "kernels/gmres.hpp"
#include "kernels/minres.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

template <class T>
struct Typed {
  cuda::Kernels<GmresStart<T>, GmresSlabProducts<T>, GmresProject<T>, GmresExtend<T>, GmresSolve<T>,
                GmresRestart<T>>
      gmres;
  cuda::Kernels<MinresStart<T>, MinresSweep<T>, MinresLastStep<T>> minres;
};
const cuda::ForEachScalar<Typed> typed;
const cuda::Kernels<GmresSumProducts<double>, GmresSumProducts<Complex<double>>, MinresAdvance>
    untyped;

}  // namespace
}  // namespace sparsa::kernels
