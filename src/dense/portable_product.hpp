// GEMV and GEMM by the core's own kernels, for a back end that has no BLAS.
#pragma once

#include <sparsa_backend.h>

#include <sparsa/device.hpp>

namespace sparsa::detail {

void multiply_portably(Device device, const sparsa_blas_call& call);

}  // namespace sparsa::detail
