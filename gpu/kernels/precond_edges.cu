// The kernels of the preconditioner for edge elements.
#include "precond/block/kernels/nodal_matrix.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<MeasureNodalAngles> untyped;

template <class W>
using InDouble = gpu::Kernels<FindNodalDirections<W>, MeasureNodalSigns<W>, CountNodalRows<W>>;
const InDouble<double> real;
const InDouble<Complex<double>> complex;

template <class T>
using Typed = gpu::Kernels<MarkFreeEdges<T>, DescribeEdges<T>, InspectStars<T>,
                           RestrictToVertices<T>, ProlongToEdges<T>, InvertEdgeNorms<T>,
                           RelaxEdges<T>, SumOverStars<T>, MarkIdleUnknowns<T>, FillNodalRows<T>>;
const gpu::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
