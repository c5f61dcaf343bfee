// The kernels that src/amg launches to balance a matrix.
#include "kernels/amg_balance.hpp"
#include "kernels/amg_symmetriser.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<SumLines, MeasureExcess, MeasurePushes, CompareWithTranspose, InvertDiagonal,
                    DivideWeights, CloseDiagonal, RelaxWeights, WeighPulls, GatherSources,
                    SumOverAggregates, SpreadFactors, ApplyFactors, SharePulls, NameFirstMembers,
                    PlantSeeds, PassOnWeights, WeighRowPulls>
    untyped;

template <class T>
using InDouble = cuda::Kernels<TakeRealEntries<T>, WeighEntries<T>, SignWeights<T>>;
const InDouble<double> real;
const InDouble<Complex<double>> complex;

template <class T>
using Typed = cuda::Kernels<ProbeColumns<T>>;
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
