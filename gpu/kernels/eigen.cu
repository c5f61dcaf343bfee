// The kernels of src/eigen.
#include "eigen/kernels/eigenpairs.hpp"
#include "eigen/kernels/spectrum_floor.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

template <class T>
using EigenpairsKernels = gpu::Kernels<WeighByRows<T>, MeasurePairs<T>>;
const EigenpairsKernels<double> float64;
const EigenpairsKernels<Complex<double>> complex128;
const gpu::Kernels<SumRowLogarithms> eigenpairs_untyped;

const gpu::Kernels<FindSpectrumFloor<double>, FindSpectrumFloor<Complex<double>>>
    spectrum_floor_untyped;

}  // namespace
}  // namespace sparsa::kernels
