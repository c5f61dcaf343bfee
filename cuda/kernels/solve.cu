// The kernels of src/solve and src/analysis.
#include "analysis/kernels/analysis.hpp"
#include "precond/kernels/equilibrate.hpp"
#include "products.cuh"
#include "solve/kernels/nullspace.hpp"
#include "solve/kernels/warm_start.hpp"
#include "solve/select/kernels/probes.hpp"
#include "solve/verify/kernels/error_signs.hpp"
#include "solve/verify/kernels/fields.hpp"
#include "solve/verify/kernels/verify.hpp"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<FindNotFinite, PlacePieces, ClearShifted, SquareRoots, RaiseUnsourced,
                    HashSystem>
    untyped;
const cuda::Kernels<SeedBall, GrowBall> fill_guess;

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
                MeasureContrast<T>, Reciprocals<T>, LinkColumns<T>, TestPieces<T>,
                CountOutweighed<T>>
      analysis;
  cuda::Kernels<MeasureInput<T>, SetDirichletRows<T>, ConfineResidual<T>, HandOver<T>,
                MeasureAlong<T>, ApplyCorrection<T>, AccurateResidual<T>,
                RowProduct<NoRows, ResidualStep<T>>>
      verification;
  cuda::Kernels<ResidualOfProduct<T>, ScatterSizes<T>, GatherSizes<T>> given_operator;
  cuda::Kernels<MeasureBackward<T>, MeasureChange<T>, DivideByDiagonal<T>, MeasureBound<T>>
      error_signs;
  cuda::Kernels<LinkFields<T>, RaiseMaxima<T>, RaiseInverseDiagonals<T>, SetFloors<T>,
                InheritPeaks<T>>
      fields;
  cuda::Kernels<BalanceRows<T>, WeighRows<T>> equilibration;
  cuda::Kernels<RecordAnswer<T>, ProjectOnAnswers<T, 1>, CombineAnswers<T>> warm_start;
  cuda::Products<T, ResidualStep<T>> residual;
};
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
