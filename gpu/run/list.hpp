// Lists that name kernels to a GPU's layer. A static object of type Kernels<K...> does that.
#pragma once

#ifdef __CUDACC__
#include "runtime/launch.cuh"
#else
#include "shader/launch.hpp"
#endif

namespace sparsa::gpu {

/// A list that depends on the scalar type.
template <template <class> class List>
struct ForEachScalar {
  List<float> float32;
  List<double> float64;
  List<kernels::Complex<float>> complex64;
  List<kernels::Complex<double>> complex128;
};

}  // namespace sparsa::gpu
