// The kernels that src/matrix launches to build and convert.
#include "kernels/assembly.hpp"
#include "kernels/dense.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<CopyStrided, Sequence, Gather<int>, FindDifference<int>, FindDifference<Index>,
                    ImportIndices, ImportOffsets, LongestRow, FindUnsortedRow, ExpandRows,
                    CountDisorder, MarkDistinct, ListMarked, OffsetsOfSortedRows, SplitPositions,
                    NarrowOffsets>
    untyped;

template <class T>
using Typed = cuda::Kernels<Fill<T>, Gather<T>, ScaleByDiagonal<T>, DotProducts<T>,
                            CgDotProducts<T>, SumDuplicates<T>, MarkNonzero<T>, ScatterToDense<T>>;
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
