// The kernels of src/sparse/trsv.
#include "run/list.hpp"
#include "sparse/trsv/kernels/level_runs.hpp"
#include "sparse/trsv/kernels/triangular.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<MeasureRuns, CountLevelEntries> plain;

template <class T>
using Typed = gpu::Kernels<FindBadDiagonal<T>, FillTriangle<T>, WideLevel<Substitute<T>>,
                           NarrowLevels<Substitute<T>>>;
const gpu::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
