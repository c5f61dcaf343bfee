// The kernels of src/comm.
#include "analysis/kernels/analysis_ranks.hpp"
#include "comm/kernels/ranks.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<AddCounts, LowerNumbers, CutRows, RenumberGhosts, MarkGhosts, ListForeign,
                   CompactColumns, PickRows<std::uint8_t>, PickRows<std::uint32_t>,
                   PickBlocks<std::uint8_t>, PickBlocks<std::uint32_t>, PickBlocks<std::uint64_t>>
    untyped;

template <class T>
using Typed = gpu::Kernels<AddGhostProducts<T>, ScanNamedRows<T>>;
const gpu::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
