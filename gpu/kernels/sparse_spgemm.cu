// The kernels of src/sparse/spgemm.
#include "run/list.hpp"
#include "sparse/spgemm/kernels/product_pattern.hpp"
#include "sparse/spgemm/kernels/product_size.hpp"
#include "sparse/spgemm/kernels/product_values.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<ShortRowPattern<12>, ShortRowPattern<16>, ShortRowPattern<24>,
                   ShortRowPattern<32>, SmallTablePattern, MediumTablePattern, LargeTablePattern,
                   BitmapRowPattern, ListRows, CountShortRows, PlaceColumns, CountPieces,
                   ListPieces>
    product_untyped;

template <class T>
using ProductKernels = gpu::Kernels<ShortRowValues<T, 12>, ShortRowValues<T, 16>,
                                    ShortRowValues<T, 24>, ShortRowValues<T, 32>, PieceValues<T>>;
const gpu::ForEachScalar<ProductKernels> product;

const gpu::Kernels<LeastProductEntries, CountProducts, PanelRowLengths> size_untyped;

}  // namespace
}  // namespace sparsa::kernels
