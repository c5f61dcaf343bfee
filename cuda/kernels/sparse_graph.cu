// The kernels of src/sparse/graph.
#include "runtime/launch.cuh"
#include "sparse/graph/kernels/components.hpp"
#include "sparse/kernels/each_entry.hpp"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<PlantForest, EachEntry<HookTrees>, ClimbTrees, MarkTreeRoots, NumberTrees>
    components;

}  // namespace
}  // namespace sparsa::kernels
