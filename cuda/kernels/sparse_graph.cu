// The kernels of src/sparse/graph.
#include "runtime/launch.cuh"
#include "sparse/graph/kernels/components.hpp"
#include "sparse/graph/kernels/renumbering.hpp"
#include "sparse/kernels/each_entry.hpp"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<PlantForest, EachEntry<HookTrees>, ClimbTrees, MarkTreeRoots, NumberTrees>
    components;

const cuda::Kernels<MeasureLocality, GrowClusters, ClusterKeys, StartRenumberedRows,
                    RenumberRows<short_renumbered_row>, RenumberRows<longest_renumbered_row>>
    renumbering;
template <class T>
using Typed = cuda::Kernels<RenumberValues<T>>;
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
