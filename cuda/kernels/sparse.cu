// The kernels of src/sparse.
#include "device/kernels/elementwise.hpp"
#include "runtime/launch.cuh"
#include "sparse/kernels/assembly.hpp"
#include "sparse/kernels/each_entry.hpp"
#include "sparse/kernels/entrywise.hpp"
#include "sparse/kernels/gallery.hpp"
#include "sparse/kernels/matrix_norm.hpp"
#include "sparse/kernels/pattern_cells.hpp"
#include "sparse/kernels/submatrix.hpp"
#include "sparse/kernels/sum.hpp"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<CopyStrided, Sequence, Gather<int>, FindDifference<int>, FindDifference<Index>,
                    ImportIndices, ImportOffsets, MeasureRows, FindUnsortedRow, ExpandRows,
                    CountDisorder, MarkDistinct, ListMarked, OffsetsOfSortedRows, SplitPositions,
                    NarrowOffsets>
    assembly_untyped;

template <class T>
using AssemblyKernels =
    cuda::Kernels<Fill<T>, Gather<T>, ScaleByDiagonal<T>, DotProducts<T>, CgDotProducts<T>,
                  SumDuplicates<T>, MarkNonzero<T>, ScatterToDense<T>>;
const cuda::ForEachScalar<AssemblyKernels> assembly;

const cuda::Kernels<EachEntry<MarkOnlyInB>, EachEntry<PlaceInUnion>, UnionOffsets, PackOwners> sums;

const cuda::Kernels<MeasureBlockRows, EachEntry<ListBlockEntries>, ChosenRowLengths,
                    EachEntry<CountEntryCopies>, MeasureChosenRows, EachEntry<ListChosenEntries>,
                    EachEntry<RankWithinRow>, FindRepeatedIndex, Gather<Index>>
    parts;

const cuda::Kernels<StencilRowLengths, ElasticRowLengths, FillNodeCoordinates> gallery;

template <class T>
using AlgebraKernels = cuda::Kernels<SumValues<T>, ScaleEntries<T>, EachEntry<ScaleEntriesByRow<T>>,
                                     ScaleEntriesByColumn<T>, CopyOffsetDiagonal<T>,
                                     LargestEntry<T>, SumSquaredEntries<T>, SumMagnitudeRuns<T>,
                                     LargestLineSum<T>, FillStencilRows<T>, FillElasticRows<T>>;
const cuda::ForEachScalar<AlgebraKernels> algebra;

const cuda::Kernels<CountInCells> pattern_cells;

}  // namespace
}  // namespace sparsa::kernels
