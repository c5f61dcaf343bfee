// The kernels of src/precond/amg/balance.
#include "precond/amg/balance/kernels/balance.hpp"
#include "precond/amg/balance/kernels/symmetriser.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<SumLines, MeasureExcess, MeasurePushes, CompareWithTranspose, WeighByDiagonal,
                   DivideWeights, CloseDiagonal, RelaxWeights, WeighPulls, GatherSources,
                   SumOverAggregates, SpreadFactors, ApplyFactors, SharePulls, NameFirstMembers,
                   PlantSeeds, PassOnWeights, WeighRowPulls>
    untyped;

template <class T>
using InDouble = gpu::Kernels<TakeRealEntries<T>, WeighEntries<T>, SignWeights<T>>;
const InDouble<double> real;
const InDouble<Complex<double>> complex;

template <class T>
using Typed = gpu::Kernels<ProbeColumns<T>>;
const gpu::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
