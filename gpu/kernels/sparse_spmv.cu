// The kernels of src/sparse/spmv.
#include "products.hpp"
#include "sparse/spmv/kernels/joint_product.hpp"
#include "sparse/spmv/kernels/popularity.hpp"
#include "sparse/spmv/kernels/segments_build.hpp"
#include "sparse/spmv/kernels/slices_build.hpp"

namespace sparsa::kernels {
namespace {

const gpu::Kernels<MeasureSlices, CountPadding, RowLengthKeys, FillSliceIndices, CountSegments,
                   FillSegments, CountColumns, PopularityKeys, InvertOrder, RenumberColumns,
                   CountLongRowEntries>
    untyped;

template <class T>
struct Typed {
  gpu::Kernels<FillSliceValues<T>, ReadSliceValues<T>, GatherRows<T>, SegmentProducts<T, T, T>,
               JointProduct<T, CsrRows<T>>, JointProduct<T, SlicedRows<T>>>
      plain;
  gpu::Products<T, AxpbyStep<T>> axpby;
  gpu::Products<T, DotsStep<T>> dots;
};
const gpu::ForEachScalar<Typed> typed;

template <class T>
struct InPacks {
  gpu::Kernels<GatherRows<Pack<T>>, SegmentProducts<T, Pack<T>, Pack<T>>> plain;
  gpu::Products<T, PackedDotsStep<T>> dots;
  gpu::Products<T, PackedStoreStep<T>> store;
};
const InPacks<float> in_fours;
const InPacks<double> in_pairs;

}  // namespace
}  // namespace sparsa::kernels
