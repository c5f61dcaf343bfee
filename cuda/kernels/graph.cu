// Connected components.
#include "kernels/components.hpp"
#include "kernels/each_entry.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<PlantForest, EachEntry<HookTrees>, ClimbTrees, MarkTreeRoots, NumberTrees>
    components;

}  // namespace
}  // namespace sparsa::kernels
