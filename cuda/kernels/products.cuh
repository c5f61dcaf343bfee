// Names a step's fused product on each layout.
#pragma once

#include "runtime/launch.cuh"
#include "sparse/spmv/kernels/spmv.hpp"

namespace sparsa::cuda {

template <class V, class Step>
using Products = Kernels<kernels::RowProduct<kernels::CsrRows<V>, Step>,
                         kernels::RowProduct<kernels::SlicedRows<V>, Step>>;

}  // namespace sparsa::cuda
