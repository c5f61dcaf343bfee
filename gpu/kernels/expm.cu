// The kernels of src/expm.
#include "dense/kernels/combine.hpp"
#include "expm/kernels/expm.hpp"
#include "products.hpp"

namespace sparsa::kernels {
namespace {

template <class T>
struct Typed {
  gpu::Kernels<MeasureDiscs<T>, LanczosNext<T>, TakeProduct<SeriesStep<T>>> plain;
  gpu::Products<T, SeriesStep<T>> steps;
};
const gpu::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
