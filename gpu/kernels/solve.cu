// The kernels of src/solve and src/analysis.
#include "analysis/kernels/analysis.hpp"
#include "precond/kernels/equilibrate.hpp"
#include "products.hpp"
#include "solve/kernels/nullspace.hpp"
#include "solve/kernels/warm_start.hpp"
#include "solve/select/kernels/probes.hpp"
#include "solve/verify/kernels/error_signs.hpp"
#include "solve/verify/kernels/fields.hpp"
#include "solve/verify/kernels/verify.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<FindNotFinite, PlacePieces, ClearShifted, SquareRoots, RaiseUnsourced,
                   HashSystem>
    untyped;
const gpu::Kernels<SeedBall, GrowBall> fill_guess;

template <class T>
using WideSegments = SegmentProducts<T, T, Wide<T>>;
const gpu::Kernels<WideSegments<float>, WideSegments<Complex<float>>> single_precision;

template <class W>
using WideOnly = gpu::Kernels<FindShifts<W>, PickPieces<W>, NormalizePieces<W>, MeasureNullPart<W>>;
const WideOnly<double> real;
const WideOnly<Complex<double>> complex;

template <class T>
struct Typed {
  gpu::Kernels<ScanRows<T>, ClassifyRows<T>, SumMirrors<T>, FindAsymmetry<T>, MeasureDrift<T>,
               MeasureContrast<T>, Reciprocals<T>, LinkColumns<T>, TestPieces<T>,
               CountOutweighed<T>>
      analysis;
  gpu::Kernels<MeasureInput<T>, SetDirichletRows<T>, ConfineResidual<T>, HandOver<T>,
               MeasureAlong<T>, ApplyCorrection<T>, AccurateResidual<T>,
               RowProduct<NoRows, ResidualStep<T>>>
      verification;
  gpu::Kernels<ResidualOfProduct<T>, ScatterSizes<T>, GatherSizes<T>> given_operator;
  gpu::Kernels<MeasureBackward<T>, MeasureChange<T>, DivideByDiagonal<T>, MeasureBound<T>>
      error_signs;
  gpu::Kernels<LinkFields<T>, RaiseMaxima<T>, RaiseInverseDiagonals<T>, SetFloors<T>,
               InheritPeaks<T>>
      fields;
  gpu::Kernels<BalanceRows<T>, WeighRows<T>> equilibration;
  gpu::Kernels<RecordAnswer<T>, ProjectOnAnswers<T, 1>, CombineAnswers<T>> warm_start;
  gpu::Products<T, ResidualStep<T>> residual;
};
const gpu::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
