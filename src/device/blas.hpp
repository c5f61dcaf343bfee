// The dense routines in BLAS's column-major terms: cuBLAS on a GPU, Eigen on the CPU.
#pragma once

#include <sparsa_backend.h>

#include <sparsa/device.hpp>

namespace sparsa::detail {

void run_blas(Device device, sparsa_blas_call& call);

}  // namespace sparsa::detail
