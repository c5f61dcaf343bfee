// Sums, scalings, norms and parts of sparse matrices, and the gallery.
#include "kernels/dense.hpp"
#include "kernels/each_entry.hpp"
#include "kernels/entrywise.hpp"
#include "kernels/gallery.hpp"
#include "kernels/matrix_norm.hpp"
#include "kernels/submatrix.hpp"
#include "kernels/sum.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<EachEntry<MarkOnlyInB>, EachEntry<PlaceInUnion>, UnionOffsets, PackOwners> sums;

const cuda::Kernels<MeasureBlockRows, EachEntry<ListBlockEntries>, ChosenRowLengths,
                    EachEntry<CountEntryCopies>, MeasureChosenRows, EachEntry<ListChosenEntries>,
                    EachEntry<RankWithinRow>, FindRepeatedIndex, Gather<Index>>
    parts;

const cuda::Kernels<StencilRowLengths, ElasticRowLengths, FillNodeCoordinates> gallery;

template <class T>
using Typed = cuda::Kernels<SumValues<T>, ScaleEntries<T>, EachEntry<ScaleEntriesByRow<T>>,
                            ScaleEntriesByColumn<T>, CopyOffsetDiagonal<T>, LargestEntry<T>,
                            SumSquaredEntries<T>, SumMagnitudeRuns<T>, LargestLineSum<T>,
                            FillStencilRows<T>, FillElasticRows<T>>;
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
