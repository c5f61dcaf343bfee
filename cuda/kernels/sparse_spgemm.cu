// The kernels of src/sparse/spgemm.
#include "runtime/launch.cuh"
#include "sparse/spgemm/kernels/product_pattern.hpp"
#include "sparse/spgemm/kernels/product_size.hpp"
#include "sparse/spgemm/kernels/product_values.hpp"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<ShortRowPattern, SmallTablePattern, MediumTablePattern, LargeTablePattern,
                    BitmapRowPattern, ListRows, CountShortRows, PlaceColumns, CountPieces,
                    ListPieces>
    product_untyped;

template <class T>
using ProductKernels = cuda::Kernels<ShortRowValues<T>, PieceValues<T>>;
const cuda::ForEachScalar<ProductKernels> product;

const cuda::Kernels<LeastProductEntries, CountProducts, PanelRowLengths> size_untyped;

}  // namespace
}  // namespace sparsa::kernels
