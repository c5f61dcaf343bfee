// The kernels that src/solve and src/precond launch.
#include "kernels/equilibrate.hpp"
#include "kernels/inspect.hpp"
#include "kernels/nullspace.hpp"
#include "kernels/verify.hpp"
#include "products.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<FindNotFinite, PlacePieces, SquareRoots> untyped;

template <class T>
using WideSegments = SegmentProducts<T, T, Wide<T>>;
const cuda::Kernels<WideSegments<float>, WideSegments<Complex<float>>> single_precision;

template <class W>
using WideOnly =
    cuda::Kernels<FindShifts<W>, PickPieces<W>, NormalizePieces<W>, MeasureNullPart<W>>;
const WideOnly<double> real;
const WideOnly<Complex<double>> complex;

template <class T>
struct Typed {
  cuda::Kernels<ScanRows<T>, ClassifyRows<T>, SumMirrors<T>, FindAsymmetry<T>, MeasureDrift<T>,
                Reciprocals<T>, LinkColumns<T>, TestPieces<T>>
      inspection;
  cuda::Kernels<MeasureInput<T>, SetDirichletRows<T>, ConfineResidual<T>, MeasureTerms<T>,
                ApplyCorrection<T>, AccurateResidual<T>, RowProduct<NoRows, ResidualStep<T>>>
      verification;
  cuda::Kernels<ResidualOfProduct<T>, MixSigns<T>> given_operator;
  cuda::Kernels<BalanceRows<T>, WeighRows<T>> equilibration;
  cuda::Products<T, ResidualStep<T>> residual;
};
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
