// The kernels of src/sparse/trsv.
#include "runtime/launch.cuh"
#include "sparse/trsv/kernels/level_runs.hpp"
#include "sparse/trsv/kernels/triangular.hpp"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<MeasureRuns, CountLevelEntries> plain;

template <class T>
using Typed = cuda::Kernels<FindBadDiagonal<T>, FillTriangle<T>, WideLevel<Substitute<T>>,
                            NarrowLevels<Substitute<T>>>;
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
