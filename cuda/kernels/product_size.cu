// The kernels that src/matrix launches to measure a product of sparse matrices.
#include "kernels/product_size.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<LeastProductEntries, CountProducts, PanelRowLengths> untyped;

}  // namespace
}  // namespace sparsa::kernels
