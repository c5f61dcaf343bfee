// The kernels of schur and fields in src/precond/block, and those that find a saddle point.
#include "precond/block/kernels/field_labels.hpp"
#include "precond/block/kernels/schur.hpp"
#include "run/list.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<VoteOnBlocks, FindNextLabel, NumberField, CountFieldConstraints, LabelByField,
                   MeasureRowLengths>
    plain;

template <class T>
using Typed = gpu::Kernels<CountDiagonalSigns<T>, LabelByDiagonal<T>, CheckConstraints<T>,
                           WeighLoneConstraints<T>, MeasureTension<T>, InvertFirstBlock<T>,
                           ShiftedDiagonal<T>, InvertDiagonal<T>, ScaledConstant<T>,
                           RelaxFirstBlock<T>, TakePolarPart<T>, MeasureMobility<T>, SumSigns<T>>;
const gpu::ForEachScalar<Typed> typed;

}  // namespace
}  // namespace sparsa::kernels
