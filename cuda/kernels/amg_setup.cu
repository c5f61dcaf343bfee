// The kernels that src/amg launches to coarsen.
#include "kernels/amg_aggregation.hpp"
#include "kernels/amg_interpolation.hpp"
#include "kernels/amg_modes.hpp"
#include "kernels/amg_prolongator.hpp"
#include "kernels/amg_scaling.hpp"
#include "kernels/amg_splitting.hpp"
#include "kernels/blocks_algebra.hpp"
#include "kernels/blocks_build.hpp"
#include "kernels/dense_inverse.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<MeasureBlockFill, CompareNodeRows, FindBrokenBlocks, ListWholeBlocks,
                    MergeNodeRows, LargestCoupling<GivenCoupling>, MarkStrong<GivenCoupling>,
                    OpenBids, SpreadBids, SettleBids, GatherAroundRoots, JoinStrongest, MarkRoots,
                    NumberAggregates, AggregateKeys, ListReach, CountInfluence, StartSplit,
                    CompareInfluence, SettleSplit, MarkCoarse, NumberCoarse>
    untyped;

template <class T>
using InDouble =
    cuda::Kernels<AdjointBlocks<T>, BlockProductByColumns<T, 3>, BlockProductByColumns<T, 6>,
                  RestrictMass<T>, MeasureDiagonal<T>, ScaleByRowSums<T>, BlockNorms<T>,
                  LargestCoupling<ScalarCoupling<T>>, MarkStrong<ScalarCoupling<T>>, MakeModes<T>,
                  MeasureModes<T>, NormaliseModes<T>, RelaxModes<T>, FactorAggregates<T>,
                  SmoothScalarRows<T>, SmoothBlockRows<T>, InterpolateRows<T, 8>,
                  InterpolateRows<T, 32>, PackInterpolation<T>, ScatterScaled<T>, PreparePanel<T>,
                  EliminatePanel<T>>;
const InDouble<double> real;
const InDouble<Complex<double>> complex;

}  // namespace
}  // namespace sparsa::kernels
