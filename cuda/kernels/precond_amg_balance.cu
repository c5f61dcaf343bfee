// The kernels of src/precond/amg/balance.
#include "precond/amg/balance/kernels/balance.hpp"
#include "precond/amg/balance/kernels/symmetriser.hpp"
#include "runtime/launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<SumLines, MeasureExcess, MeasurePushes, CompareWithTranspose, WeighByDiagonal,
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
