// The kernels of CG and BiCGSTAB.
#include "kernels/bicgstab.hpp"
#include "kernels/cg.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

template <class T>
struct Typed {
  cuda::Kernels<CgStart<T>, CgResidual<T>, CgDirection<T>, CgLastStep<T>> cg;
  cuda::Kernels<BicgstabStart<T>, BicgstabHalfStep<T>, BicgstabFullStep<T>, BicgstabDirection<T>,
                BicgstabLastStep<T>>
      bicgstab;
};
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
