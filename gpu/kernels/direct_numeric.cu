#include "kernels/direct_numeric.hpp"

namespace sparsa::kernels::frontal {
namespace {

const gpu::Kernels<InvertOrder, FindPositions> structure;
const NumericKernels<double> real;

}  // namespace
}  // namespace sparsa::kernels::frontal
