// The kernels of src/precond/incomplete.
#include "precond/incomplete/kernels/flow.hpp"
#include "precond/incomplete/kernels/nodal.hpp"
#include "precond/incomplete/kernels/order.hpp"
#include "precond/incomplete/kernels/refactor.hpp"
#include "precond/incomplete/kernels/scalar.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<SurveyPattern, MakeDiagonalPattern, ListJoinedNodes, FindLevel, TakeColour,
                   CountGroups, PlaceSortedRows, RenameColumns, LayOutNodeTriangle>
    plain;

template <class T>
using Typed =
    gpu::Kernels<MoveVectorRows<T>, FindShiftUnits<T>, StartGrowthProbe<T>, MultiplyGrowthProbe<T>,
                 MeasureGrowthProbe<T>, MirrorNodeTriangle<T>, EnterNodeOrder<T>, LeaveNodeOrder<T>,
                 SampleFlow<T>, MarkDownstream<T>, MeasureBackflow<T>, DivideMultipliers<T>>;
const gpu::ForEachScalar<Typed> typed;

template <class... Work>
using OnLevels = gpu::Kernels<WideLevel<Work>..., NarrowLevels<Work>...>;
template <class T>
using Levelled =
    OnLevels<EliminateIncomplete<T>, EliminateNodes<T>, SubstituteNodes<T>, RefactorEntries<T>>;
const gpu::ForEachScalar<Levelled> levelled;

}  // namespace
}  // namespace sparsa::kernels
