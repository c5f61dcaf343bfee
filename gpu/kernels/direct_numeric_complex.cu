#include "kernels/direct_numeric.hpp"

namespace sparsa::kernels::frontal {
namespace {

const NumericKernels<Complex<double>> complex;

}  // namespace
}  // namespace sparsa::kernels::frontal
