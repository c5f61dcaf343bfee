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
  /// One that copies nothing, and costs next to nothing to make.
  static SpmvPlan plain(const Matrix& matrix);

  const Matrix& matrix() const { return matrix_; }
  const RowLayout& layout() const { return *layout_; }
  /// Beside the matrix.
  Index bytes() const;

  /// Takes up the matrix's values, in place, after they were overwritten.
  void refresh();

  /// Lets go of the matrix's values, or of its pattern too, if products do not read them. No
  /// refresh may follow.
  void shed_values();
  void shed();
  /// The matrix with its values, which are recovered after `shed_values`, but not after `shed`.
  Matrix whole_matrix() const;

  /// What a product with this many columns needs for its long rows; null if there are none.
  Buffer make_scratch(int columns) const;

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
    if (layout.renumbered) {
      auto* gathered = reinterpret_cast<Input*>(scratch.as<Sum>() + layout.segment_count * columns);
      sweep(device, {layout.used_columns, columns},
            kernels::GatherRows<Input>{layout.old_columns.as<int>(), x, gathered});
      x = gathered;
    }
    sweep(device, {layout.segment_count, columns, kernels::subgroup_size, 256},
          kernels::SegmentProducts<V, Input, Sum>{
              {layout.columns_of(*matrix_.pattern), matrix_.values.as<V>()},
              layout.segments.as<kernels::Segment>(),
              x,
              scratch.as<Sum>()});

    Extent extent = matrix_.pattern->row_extent(columns);
    extent.lanes = layout.sliced ? 1 : lanes_for(extent, layout.lanes);
    const auto run = [&]<class Rows>(const Rows& rows) {
      const kernels::RowProduct<Rows, Step> product{step, rows, x, layout.segment_starts.as<int>(),
                                                    scratch.as<Sum>()};
      sweep(device, extent, product, reducer...);
    };
    if (layout.sliced) {
      run(kernels::SlicedRows<V>{layout.slices.as<kernels::Slice>(),
                                 layout.heads.as<kernels::SliceHead>(),
                                 layout.indices.as<std::uint16_t>(), layout.order.as<int>(),
                                 values_.as<V>(), constant_.as<std::uint8_t>()});
    } else {
      run(kernels::CsrRows<V>{matrix_.ref<V>(), layout.long_row});
    }
  }

 private:
  Matrix matrix_;
  std::shared_ptr<const RowLayout> layout_;
  Buffer values_;
  Buffer constant_;
  /// Null unless one column takes a single launch: what kernels::JointProduct keeps for each
  /// segment. Launches outside a context have one order, so they can share it.
  Buffer partials_;
  Buffer arrivals_;
};

}  // namespace sparsa::detail
