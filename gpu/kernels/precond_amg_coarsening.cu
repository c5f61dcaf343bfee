// The kernels of src/precond/amg/coarsening.
#include "precond/amg/coarsening/kernels/aggregation.hpp"
#include "precond/amg/coarsening/kernels/blocks_algebra.hpp"
#include "precond/amg/coarsening/kernels/blocks_build.hpp"
#include "precond/amg/coarsening/kernels/interpolation.hpp"
#include "precond/amg/coarsening/kernels/modes.hpp"
#include "precond/amg/coarsening/kernels/prolongator.hpp"
#include "precond/amg/coarsening/kernels/splitting.hpp"
#include "precond/amg/kernels/dense_inverse.hpp"
#include "precond/amg/kernels/scaling.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<MeasureBlockFill, CompareNodeRows, FindBrokenBlocks, ListWholeBlocks,
                   MergeNodeRows, LargestCoupling<GivenCoupling>, MarkStrong<GivenCoupling>,
                   OpenBids, PlaceBids, SettleBids, GatherAroundRoots, JoinStrongest, MarkRoots,
                   NumberAggregates, AggregateKeys, ListReach, ListOwnAggregates, FilteredSmoother,
                   CountInfluence, StartSplit, CompareInfluence, SettleSplit, MarkCoarse,
                   NumberCoarse>
    untyped;

template <class T>
using InDouble =
    gpu::Kernels<AdjointBlocks<T>, BlockProductByColumns<T, 3>, BlockProductByColumns<T, 6>,
                 RestrictMass<T>, MeasureDiagonal<T>, ScaleByRowSums<T>, BlockNorms<T>,
                 LargestCoupling<ScalarCoupling<T>>, MarkStrong<ScalarCoupling<T>>, MakeModes<T>,
                 MeasureModes<T>, NormaliseModes<T>, RelaxModes<T>, FactorAggregates<T>,
                 SmoothScalarRows<T>, SmoothBlockRows<T>, InterpolateRows<T, 8>,
                 InterpolateRows<T, subgroup_size>, PackInterpolation<T>, ScatterScaled<T>,
                 PreparePanel<T>, EliminatePanel<T>>;
const InDouble<double> real;
const InDouble<Complex<double>> complex;

}  // namespace
}  // namespace sparsa::kernels
