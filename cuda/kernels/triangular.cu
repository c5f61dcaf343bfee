// The kernels that src/matrix launches to solve with a triangle.
#include "kernels/level_runs.hpp"
#include "kernels/triangular.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<MeasureRuns, CountLevelEntries> plain;

template <class T>
using Typed = cuda::Kernels<FindBadDiagonal<T>, FillTriangle<T>, WideLevel<Substitute<T>>,
                            NarrowLevels<Substitute<T>>>;
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
