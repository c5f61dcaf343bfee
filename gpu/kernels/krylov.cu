// The kernels of src/krylov and src/operator.
#include "krylov/kernels/bicgstab.hpp"
#include "krylov/kernels/cg.hpp"
#include "krylov/kernels/cocg.hpp"
#include "krylov/kernels/fixed_solve.hpp"
#include "krylov/kernels/gmres_restart.hpp"
#include "krylov/kernels/minres.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

template <class T>
struct ShortRecurrenceKernels {
  gpu::Kernels<CgStart<T>, CgResidual<T>, CgDirection<T>, CgLastStep<T>> cg;
  gpu::Kernels<CocgResidual<T>, CocgDots<T>, CocgDirection<T>, CocgLastStep<T>> cocg;
  gpu::Kernels<BicgstabStart<T>, BicgstabHalfStep<T>, BicgstabFullStep<T>, BicgstabDirection<T>,
               BicgstabLastStep<T>>
      bicgstab;
  gpu::Kernels<FindSolveGain<T>, StartFixedSolve<T>, FinishFixedSolve<T>> nesting;
};
const gpu::ForEachScalar<ShortRecurrenceKernels> short_recurrence;

template <class T>
struct MinimalResidualKernels {
  gpu::Kernels<GmresStart<T>, GmresSlabProducts<T>, GmresProject<T>, GmresExtend<T>, GmresSolve<T>,
               GmresRestart<T>>
      gmres;
  gpu::Kernels<MinresStart<T>, MinresSweep<T>, MinresLastStep<T>> minres;
};
const gpu::ForEachScalar<MinimalResidualKernels> minimal_residual;
const gpu::Kernels<GmresSumProducts<double>, GmresSumProducts<Complex<double>>, MinresAdvance>
    minimal_residual_untyped;

}  // namespace
}  // namespace sparsa::kernels
