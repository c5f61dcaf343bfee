// The kernels of src/lstsq.
#include "lstsq/kernels/lsmr.hpp"
#include "lstsq/kernels/lsqr.hpp"
#include "products.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<LsmrRotate, LsqrRotate> untyped;

template <class T>
struct InDouble {
  cuda::Kernels<SegmentProducts<T, Wide<T>, Wide<T>>> segments;
  cuda::Products<T, AxpbyStep<Wide<T>>> rows;
};
const InDouble<float> real;
const InDouble<Complex<float>> complex;

template <class T>
struct Typed {
  cuda::Kernels<CombineColumns<T>, MeasureColumns<T>, MagnitudeProduct<T>,
                TakeProduct<BidiagonalStep<T>>, LsmrUpdate<T>, LsqrUpdate<T>>
      plain;
  cuda::Products<T, BidiagonalStep<T>> steps;
};
const cuda::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
