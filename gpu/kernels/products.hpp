// Names a step's fused product on each layout.
#pragma once

#include "run/list.hpp"
#include "sparse/spmv/kernels/spmv.hpp"

namespace sparsa::gpu {

template <class V, class Step>
using Products = Kernels<kernels::RowProduct<kernels::CsrRows<V>, Step>,
                         kernels::RowProduct<kernels::SlicedRows<V>, Step>>;

}  // namespace sparsa::gpu
