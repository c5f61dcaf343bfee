// The kernels of src/direct/ordering/device.
#include "direct/ordering/device/kernels/coarsen.hpp"
#include "direct/ordering/device/kernels/cuts.hpp"
#include "direct/ordering/device/kernels/landmarks.hpp"
#include "direct/ordering/device/kernels/leaves.hpp"
#include "direct/ordering/device/kernels/moves.hpp"
#include "direct/ordering/device/kernels/split.hpp"
#include "run/list.hpp"

namespace sparsa::kernels::nested {
namespace {

const gpu::Kernels<Propose, Accept, JoinGroups, CountGroups, NumberGroups, MergeEdges, CloseGaps>
    coarsening;
const gpu::Kernels<SeedCuts, EachInSeparator<ClaimNeighbours>, EachInSeparator<MoveSeparator>,
                   ChooseTrials, SumCosts, ProjectCuts>
    cutting;
const gpu::Kernels<StartSearch, AdvanceSearch, SpreadRemotest, ListCorners, CentreLevels,
                   WeighLevels, ChooseLevelSet, CutAtLevelSet>
    level_sets;
const gpu::Kernels<SetHubsAside, PlantPieces, UnitePieces, KeyPieces, CountPieces, ListPieces,
                   MovePieces, LinkParts, OrderLeaves>
    splitting;

}  // namespace
}  // namespace sparsa::kernels::nested
