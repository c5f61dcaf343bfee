// The dense routines in BLAS's column-major terms. Those on vectors are portable kernels; gemv
// and gemm are cuBLAS's on a GPU, and Eigen's on the CPU.
#pragma once

#include <sparsa_backend.h>

#include <sparsa/device.hpp>

namespace sparsa::detail {

void run_blas(Device device, sparsa_blas_call& call);

}  // namespace sparsa::detail
