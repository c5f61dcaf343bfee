// The kernels of src/lstsq.
#include "lstsq/kernels/lsmr.hpp"
#include "lstsq/kernels/lsqr.hpp"
#include "products.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<LsmrRotate, LsqrRotate> untyped;

template <class T>
struct InDouble {
  gpu::Kernels<SegmentProducts<T, Wide<T>, Wide<T>>> segments;
  gpu::Products<T, AxpbyStep<Wide<T>>> rows;
};
const InDouble<float> real;
const InDouble<Complex<float>> complex;

template <class T>
struct Typed {
  gpu::Kernels<CombineColumns<T>, MeasureColumns<T>, MagnitudeProduct<T>,
               TakeProduct<BidiagonalStep<T>>, LsmrUpdate<T>, LsqrUpdate<T>>
      plain;
  gpu::Products<T, BidiagonalStep<T>> steps;
};
const gpu::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
