#include "kernels/direct_numeric.cuh"

namespace sparsa::kernels::frontal {
namespace {

const cuda::Kernels<InvertOrder, FindPositions> structure;
const NumericKernels<double> real;

}  // namespace
}  // namespace sparsa::kernels::frontal
