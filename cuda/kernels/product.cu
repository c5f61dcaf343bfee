// The kernels that src/matrix launches for products of sparse matrices.
#include "kernels/product_pattern.hpp"
#include "kernels/product_values.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<ShortRowPattern, SmallTablePattern, MediumTablePattern, LargeTablePattern,
                    BitmapRowPattern, ListRows, CountShortRows, PlaceColumns, CountPieces,
                    ListPieces>
    untyped;

template <class T>
using Typed = cuda::Kernels<ShortRowValues<T>, PieceValues<T>>;
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
