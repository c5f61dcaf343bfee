// The kernels of src/sparse/graph.
#include "run/list.hpp"
#include "sparse/graph/kernels/components.hpp"
#include "sparse/graph/kernels/renumbering.hpp"
#include "sparse/kernels/each_entry.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<PlantForest, EachEntry<HookTrees>, ClimbTrees, MarkTreeRoots, NumberTrees>
    components;

const gpu::Kernels<MeasureLocality, GrowClusters, ClusterKeys, StartRenumberedRows,
                   RenumberRows<short_renumbered_row>, RenumberRows<longest_renumbered_row>>
    renumbering;
template <class T>
using Typed = gpu::Kernels<RenumberValues<T>>;
const gpu::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
