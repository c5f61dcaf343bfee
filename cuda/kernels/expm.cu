// The kernels of src/expm.
#include "dense/kernels/combine.hpp"
#include "expm/kernels/expm.hpp"
#include "products.cuh"

namespace sparsa::kernels {
namespace {

template <class T>
struct Typed {
  cuda::Kernels<MeasureDiscs<T>, LanczosNext<T>, TakeProduct<SeriesStep<T>>> plain;
  cuda::Products<T, SeriesStep<T>> steps;
};
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
