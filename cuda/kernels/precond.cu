// The kernels of src/precond.
#include "precond/kernels/blocks.hpp"
#include "precond/kernels/incomplete.hpp"
#include "precond/kernels/order.hpp"
#include "runtime/launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<SurveyPattern, MakeDiagonalPattern, FindLevel, TakeColour, CountGroups,
                    PlaceSortedRows, RenameColumns>
    plain;

template <class T>
using Typed = cuda::Kernels<MeasureRowSizes<T>, InvertJacobiBlocks<T>, ApplyJacobiBlocks<T>,
                            MoveVectorRows<T>, FindShiftUnits<T>, WideLevel<EliminateIncomplete<T>>,
                            NarrowLevels<EliminateIncomplete<T>>, StartGrowthProbe<T>,
                            MultiplyGrowthProbe<T>, MeasureGrowthProbe<T>>;
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
