// The kernels that src/solve and src/precond launch.
#include "kernels/inspect.hpp"
#include "kernels/verify.hpp"
#include "products.cuh"

namespace sparsa::kernels {
namespace {

template <class T>
using WideSegments = SegmentProducts<T, T, Wide<T>>;
const cuda::Kernels<WideSegments<float>, WideSegments<Complex<float>>> single_precision;

template <class T>
struct Typed {
  cuda::Kernels<InspectRows<T>, FindAsymmetry<T>, Reciprocals<T>, MeasureInput<T>, MeasureTerms<T>,
                ApplyCorrection<T>, RowProduct<NoRows, ResidualStep<T>>>
      plain;
  cuda::Products<T, ResidualStep<T>> residual;
};
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
