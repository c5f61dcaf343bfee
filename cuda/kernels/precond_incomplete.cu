// The kernels of src/precond/incomplete.
#include "precond/incomplete/kernels/flow.hpp"
#include "precond/incomplete/kernels/nodal.hpp"
#include "precond/incomplete/kernels/order.hpp"
#include "precond/incomplete/kernels/refactor.hpp"
#include "precond/incomplete/kernels/scalar.hpp"
#include "runtime/launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<SurveyPattern, MakeDiagonalPattern, ListJoinedNodes, FindLevel, TakeColour,
                    CountGroups, PlaceSortedRows, RenameColumns, LayOutNodeTriangle>
    plain;

template <class T>
using Typed = cuda::Kernels<MoveVectorRows<T>, FindShiftUnits<T>, StartGrowthProbe<T>,
                            MultiplyGrowthProbe<T>, MeasureGrowthProbe<T>, MirrorNodeTriangle<T>,
                            EnterNodeOrder<T>, LeaveNodeOrder<T>, SampleFlow<T>, MarkDownstream<T>,
                            MeasureBackflow<T>, DivideMultipliers<T>>;
const cuda::ForEachScalar<Typed> typed;

template <class... Work>
using OnLevels = cuda::Kernels<WideLevel<Work>..., NarrowLevels<Work>...>;
template <class T>
using Levelled =
    OnLevels<EliminateIncomplete<T>, EliminateNodes<T>, SubstituteNodes<T>, RefactorEntries<T>>;
const cuda::ForEachScalar<Levelled> levelled;

}  // namespace
}  // namespace sparsa::kernels
