// The kernels that compress a matrix's graph, and that scale its lines.
#include "direct/ordering/kernels/compression.hpp"
#include "direct/scaling/kernels/equilibrate.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<CountUnmirrored, CountPairEdges, ListPairEdges, HashNeighbourhood, FindLeaders,
                   NumberFlagged, JoinLeaders, LookUpOrOne, FlagSparseVertices, InduceEdges<4>,
                   InduceEdges<32>, PlaceVertices, PlaceEdges>
    compression;

template <class T>
using Scaling = gpu::Kernels<FitLineScales<T>>;
const gpu::ForEachScalar<Scaling> scaling;

}  // namespace
}  // namespace sparsa::kernels
