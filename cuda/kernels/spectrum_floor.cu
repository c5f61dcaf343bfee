// The kernel by which LOBPCG chooses the shift of its preconditioner.
#include "kernels/spectrum_floor.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<FindSpectrumFloor<double>, FindSpectrumFloor<Complex<double>>> all;

}  // namespace
}  // namespace sparsa::kernels
