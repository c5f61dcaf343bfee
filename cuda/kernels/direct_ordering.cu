// The kernels of src/direct/ordering/device.
#include "direct/ordering/device/kernels/coarsen.hpp"
#include "direct/ordering/device/kernels/cuts.hpp"
#include "direct/ordering/device/kernels/leaves.hpp"
#include "direct/ordering/device/kernels/split.hpp"
#include "runtime/launch.cuh"

namespace sparsa::kernels::nested {
namespace {

const cuda::Kernels<Propose, Accept, JoinGroups, CountGroups, NumberGroups, MergeEdges, CloseGaps>
    coarsening;
const cuda::Kernels<SeedCuts, MoveSeparator, ChooseTrials, ProjectCuts> cutting;
const cuda::Kernels<SumWeights, CountSides, SizeSides, SplitParts, LinkParts, OrderLeaves>
    splitting;

}  // namespace
}  // namespace sparsa::kernels::nested
