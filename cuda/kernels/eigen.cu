// The kernels of src/eigen.
#include "eigen/kernels/eigenpairs.hpp"
#include "eigen/kernels/spectrum_floor.hpp"
#include "runtime/launch.cuh"

namespace sparsa::kernels {
namespace {

template <class T>
using EigenpairsKernels = cuda::Kernels<WeighByRows<T>, MeasurePairs<T>>;
const EigenpairsKernels<double> float64;
const EigenpairsKernels<Complex<double>> complex128;
const cuda::Kernels<SumRowLogarithms> eigenpairs_untyped;

const cuda::Kernels<FindSpectrumFloor<double>, FindSpectrumFloor<Complex<double>>>
    spectrum_floor_untyped;

}  // namespace
}  // namespace sparsa::kernels
