// The kernels of src/sparse/spmv.
#include "products.cuh"
#include "sparse/spmv/kernels/joint_product.hpp"
#include "sparse/spmv/kernels/popularity.hpp"
#include "sparse/spmv/kernels/segments_build.hpp"
#include "sparse/spmv/kernels/slices_build.hpp"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<MeasureSlices, CountPadding, RowLengthKeys, FillSliceIndices, CountSegments,
                    FillSegments, CountColumns, PopularityKeys, InvertOrder, RenumberColumns,
                    CountLongRowEntries>
    untyped;

template <class T>
struct Typed {
  cuda::Kernels<FillSliceValues<T>, ReadSliceValues<T>, GatherRows<T>, SegmentProducts<T, T, T>,
                JointProduct<T, CsrRows<T>>, JointProduct<T, SlicedRows<T>>>
      plain;
  cuda::Products<T, AxpbyStep<T>> axpby;
  cuda::Products<T, DotsStep<T>> dots;
};
const cuda::ForEachScalar<Typed> typed;

template <class T>
struct InPacks {
  cuda::Kernels<GatherRows<Pack<T>>, SegmentProducts<T, Pack<T>, Pack<T>>> plain;
  cuda::Products<T, PackedDotsStep<T>> dots;
  cuda::Products<T, PackedStoreStep<T>> store;
};
const InPacks<float> in_fours;
const InPacks<double> in_pairs;

}  // namespace
}  // namespace sparsa::kernels
