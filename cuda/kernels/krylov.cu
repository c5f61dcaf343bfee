// The kernels of src/krylov and src/operator.
#include "krylov/kernels/bicgstab.hpp"
#include "krylov/kernels/cg.hpp"
#include "krylov/kernels/cocg.hpp"
#include "krylov/kernels/fixed_solve.hpp"
#include "krylov/kernels/gmres_restart.hpp"
#include "krylov/kernels/minres.hpp"
#include "runtime/launch.cuh"

namespace sparsa::kernels {
namespace {

template <class T>
struct ShortRecurrenceKernels {
  cuda::Kernels<CgStart<T>, CgResidual<T>, CgDirection<T>, CgLastStep<T>> cg;
  cuda::Kernels<CocgResidual<T>, CocgDots<T>, CocgDirection<T>, CocgLastStep<T>> cocg;
  cuda::Kernels<BicgstabStart<T>, BicgstabHalfStep<T>, BicgstabFullStep<T>, BicgstabDirection<T>,
                BicgstabLastStep<T>>
      bicgstab;
  cuda::Kernels<FindSolveGain<T>, StartFixedSolve<T>, FinishFixedSolve<T>> nesting;
};
const cuda::ForEachScalar<ShortRecurrenceKernels> short_recurrence;

template <class T>
struct MinimalResidualKernels {
  cuda::Kernels<GmresStart<T>, GmresSlabProducts<T>, GmresProject<T>, GmresExtend<T>, GmresSolve<T>,
                GmresRestart<T>>
      gmres;
  cuda::Kernels<MinresStart<T>, MinresSweep<T>, MinresLastStep<T>> minres;
};
const cuda::ForEachScalar<MinimalResidualKernels> minimal_residual;
const cuda::Kernels<GmresSumProducts<double>, GmresSumProducts<Complex<double>>, MinresAdvance>
    minimal_residual_untyped;

}  // namespace
}  // namespace sparsa::kernels
