// The kernels of src/sparse.
#include "device/kernels/elementwise.hpp"
#include "run/list.hpp"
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

const gpu::Kernels<CopyStrided, Sequence, Gather<int>, FindDifference<int>, FindDifference<Index>,
                   ImportIndices, ImportOffsets, MeasureRows, FindUnsortedRow, ExpandRows,
                   CountDisorder, MarkDistinct, ListMarked, OffsetsOfSortedRows, SplitPositions,
                   NarrowOffsets>
    assembly_untyped;

template <class T>
using AssemblyKernels =
    gpu::Kernels<Fill<T>, Gather<T>, ScaleByDiagonal<T>, DotProducts<T>, CgDotProducts<T>,
                 SumDuplicates<T>, MarkNonzero<T>, ScatterToDense<T>>;
const gpu::ForEachScalar<AssemblyKernels> assembly;

const gpu::Kernels<EachEntry<MarkOnlyInB>, EachEntry<PlaceInUnion>, UnionOffsets, PackOwners> sums;

const gpu::Kernels<MeasureBlockRows, EachEntry<ListBlockEntries>, ChosenRowLengths,
                   EachEntry<CountEntryCopies>, MeasureChosenRows, EachEntry<ListChosenEntries>,
                   EachEntry<RankWithinRow>, FindRepeatedIndex, Gather<Index>>
    parts;

const gpu::Kernels<StencilRowLengths, ElasticRowLengths, FillNodeCoordinates> gallery;

template <class T>
using AlgebraKernels = gpu::Kernels<SumValues<T>, ScaleEntries<T>, EachEntry<ScaleEntriesByRow<T>>,
                                    ScaleEntriesByColumn<T>, CopyOffsetDiagonal<T>, LargestEntry<T>,
                                    SumSquaredEntries<T>, SumMagnitudeRuns<T>, LargestLineSum<T>,
                                    FillStencilRows<T>, FillElasticRows<T>>;
const gpu::ForEachScalar<AlgebraKernels> algebra;

const gpu::Kernels<CountInCells> pattern_cells;

}  // namespace
}  // namespace sparsa::kernels
