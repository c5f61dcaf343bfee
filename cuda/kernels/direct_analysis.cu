// The kernels that compress a matrix's graph, and that scale its lines.
#include "direct/ordering/kernels/compression.hpp"
#include "direct/scaling/kernels/equilibrate.hpp"
#include "runtime/launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<CountUnmirrored, CountPairEdges, ListPairEdges, HashNeighbourhood, FindLeaders,
                    NumberFlagged, JoinLeaders, LookUpOrOne, FlagSparseVertices, InduceEdges<4>,
                    InduceEdges<32>, PlaceVertices, PlaceEdges>
    compression;

template <class T>
using Scaling = cuda::Kernels<FitLineScales<T>>;
const cuda::ForEachScalar<Scaling> scaling;

}  // namespace
}  // namespace sparsa::kernels
