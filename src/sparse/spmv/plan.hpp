// A matrix made ready for products with vectors by our own kernels.
#pragma once

#include "device/launch.hpp"
#include "sparse/spmv/kernels/popularity.hpp"
#include "sparse/spmv/kernels/spmv.hpp"
#include "sparse/spmv/row_layout.hpp"

namespace sparsa::detail {

/// Lanes for each cell: up to four times fewer than for one column, if many columns fill the GPU.
inline int lanes_for(const Extent& extent, int lanes) {
  constexpr Index enough_threads = 1 << 18;
  if (extent.columns == 1) return lanes;
  const int fewest = std::max(lanes / 4, 1);
  while (lanes > fewest && extent.rows * extent.columns * lanes / 2 >= enough_threads) lanes /= 2;
  return lanes;
}

class SpmvPlan {
 public:
  explicit SpmvPlan(const Matrix& matrix) : SpmvPlan(matrix, layout_of(*matrix.pattern)) {}
  SpmvPlan(Matrix matrix, std::shared_ptr<const RowLayout> layout);
  /// One that waits for `refresh` or `fill`. For the latter the matrix needs no values, unless the
  /// layout reads CSR.
  static SpmvPlan unfilled(Matrix matrix, std::shared_ptr<const RowLayout> layout);
  /// One that copies nothing, and costs next to nothing to make.
  static SpmvPlan plain(const Matrix& matrix);

  const Matrix& matrix() const { return matrix_; }
  const RowLayout& layout() const { return *layout_; }
  /// Beside the matrix.
  Index bytes() const;

  /// Takes up the matrix's values, in place, after they were overwritten.
  void refresh();

  /// Takes them from a source, as kernels::FillSliceValues describes it.
  template <class T, class Source>
  void fill(const Source& source) const {
    const Pattern& pattern = *matrix_.pattern;
    teams(pattern.device,
          {.rows = layout_->slice_count(), .cost = kernels::slice_rows * pattern.row_extent().cost},
          kernels::FillSliceValues<T, Source>{
              layout_->source(pattern), layout_->slices.as<kernels::Slice>(),
              layout_->heads.as<kernels::SliceHead>(), layout_->indices.as<std::uint16_t>(), source,
              values_.as<T>(), constant_.as<std::uint8_t>()});
  }
  /// Lets go of the matrix if products do not read it. No new values may follow.
  void shed();
  /// The matrix with its values, which are recovered from slices, but not after `shed`.
  Matrix whole_matrix() const;

  /// Of a layout that has slices.
  template <class V>
  kernels::SlicedRows<V> sliced_rows() const {
    const RowLayout& layout = *layout_;
    return {layout.slices.as<kernels::Slice>(),
            layout.heads.as<kernels::SliceHead>(),
            layout.indices.as<std::uint16_t>(),
            layout.order.as<int>(),
            values_.as<V>(),
            constant_.as<std::uint8_t>()};
  }

  /// What a product with this many columns needs for its long rows; null if there are none.
  Buffer make_scratch(int columns) const { return make_scratch(columns, layout_->used_columns); }

  /// y = alpha A x + beta y, for packed blocks that do not overlap.
  void apply(Scalar alpha, ConstView x, Scalar beta, View y, const Buffer& scratch) const;
  /// The same for one column, with its own scratch. Threads may call it at once.
  void apply(Scalar alpha, ConstView x, Scalar beta, View y) const;

  /// Hands each (A x)_i to `step`. V is the matrix's scalar type. A step that reduces needs a
  /// Reducer.
  template <class V, class Step, class... MaybeReducer>
  void multiply(const typename Step::Input* x, int columns, const Step& step, const Buffer& scratch,
                const MaybeReducer&... reducer) const {
    using Sum = typename Step::Sum;
    using Input = typename Step::Input;
    const RowLayout& layout = *layout_;
    const Device device = matrix_.device();
    x = in_own_numbering(x, columns, partials_in<Sum>(scratch) + layout.segment_count * columns);
    sweep(device, {layout.segment_count, columns, kernels::subgroup_size, 256},
          kernels::SegmentProducts<V, Input, Sum>{
              {layout.columns_of(*matrix_.pattern), matrix_.values.as<V>()},
              layout.segments.as<kernels::Segment>(),
              x,
              partials_in<Sum>(scratch)});

    Extent extent = matrix_.pattern->row_extent(columns);
    extent.lanes = layout.sliced ? 1 : lanes_for(extent, layout.lanes);
    const auto run = [&]<class Rows>(const Rows& rows) {
      const kernels::RowProduct<Rows, Step> product{step, rows, x, layout.segment_starts.as<int>(),
                                                    partials_in<Sum>(scratch)};
      sweep(device, extent, product, reducer...);
    };
    if (layout.sliced) {
      run(sliced_rows<V>());
    } else {
      run(kernels::CsrRows<V>{matrix_.ref<V>(), layout.long_row});
    }
  }

 private:
  SpmvPlan() = default;

  /// Scratch starts with JointProduct's counters. Then come the segments' sums, and the used rows
  /// of x if columns are renumbered.
  Index counter_bytes() const {
    return (layout_->segment_count * Index{sizeof(unsigned)} + 63) / 64 * 64;
  }
  Buffer make_scratch(int columns, Index rows_of_x) const;
  template <class Sum>
  Sum* partials_in(const Buffer& scratch) const {
    return scratch ? reinterpret_cast<Sum*>(scratch.as<char>() + counter_bytes()) : nullptr;
  }
  template <class Input>
  const Input* in_own_numbering(const Input* x, int columns, void* room) const {
    const RowLayout& layout = *layout_;
    if (!layout.renumbered) return x;
    auto* gathered = static_cast<Input*>(room);
    sweep(matrix_.device(), {layout.used_columns, columns},
          kernels::GatherRows<Input>{layout.old_columns.as<int>(), x, gathered});
    return gathered;
  }
  template <class T>
  void multiply_jointly(const T* x, const kernels::AxpbyStep<T>& step, const Buffer& scratch,
                        void* room_for_x) const;

  Matrix matrix_;
  std::shared_ptr<const RowLayout> layout_;
  Buffer values_;
  Buffer constant_;
  /// For one column, without room for x. A single launch uses it, and launches outside a context
  /// have one order, so they can share it.
  Buffer scratch_;
};

}  // namespace sparsa::detail
