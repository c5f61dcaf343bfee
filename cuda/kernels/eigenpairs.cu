// The kernels that all eigensolvers share. They work in double precision.
#include "kernels/eigenpairs.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

template <class T>
using Typed = cuda::Kernels<FillHashed<T>, WeighByRows<T>, MeasurePairs<T>>;
const Typed<double> float64;
const Typed<Complex<double>> complex128;
const cuda::Kernels<SumRowLogarithms> untyped;

}  // namespace
}  // namespace sparsa::kernels
