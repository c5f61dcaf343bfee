// What stands in for CUB and cuBLAS.
#include "dense/kernels/products.hpp"
#include "device/kernels/sorting.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<SumChunks, ScanChunks, CountDigits, MoveByDigit<std::int32_t>,
                   MoveByDigit<Index>>
    sorting;

template <class T>
using DenseProducts = gpu::Kernels<MultiplyDenseRows<T>, MultiplyDenseTiles<T>, AddDenseParts<T>>;
const gpu::ForEachScalar<DenseProducts> products;

}  // namespace
}  // namespace sparsa::kernels
