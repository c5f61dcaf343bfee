#include "sparse/spmv/plan.hpp"

#include <bit>

#include "device/context.hpp"
#include "device/dispatch.hpp"
#include "sparse/spmv/kernels/joint_product.hpp"

namespace sparsa::detail {

SpmvPlan::SpmvPlan(Matrix matrix, std::shared_ptr<const RowLayout> layout)
    : SpmvPlan(unfilled(std::move(matrix), std::move(layout))) {
  refresh();
}

SpmvPlan SpmvPlan::unfilled(Matrix matrix, std::shared_ptr<const RowLayout> layout) {
  const Device device = matrix.device();
  const Index size = size_of(matrix.dtype);
  SpmvPlan plan;
  if (layout->sliced) {
    plan.values_ = Buffer(device, kernels::slice_rows * layout->head_count(), size);
    plan.constant_ = Buffer::of<std::uint8_t>(device, layout->slice_count());
  }
  plan.matrix_ = std::move(matrix);
  plan.layout_ = std::move(layout);
  plan.scratch_ = plan.make_scratch(1, 0);
  return plan;
}

SpmvPlan SpmvPlan::plain(const Matrix& matrix) {
  const Pattern& pattern = *matrix.pattern;
  return {matrix, std::make_shared<const RowLayout>(pattern, choose_plain_layout(pattern))};
}

Index SpmvPlan::bytes() const {
  return layout_->bytes() + values_.bytes() + constant_.bytes() + scratch_.bytes();
}

void SpmvPlan::refresh() {
  if (!layout_->sliced) return;
  with_scalar(matrix_.dtype,
              [&]<class T>(T) { fill<T>(kernels::StoredEntries<T>{matrix_.values.as<T>()}); });
}

Matrix SpmvPlan::whole_matrix() const {
  if (matrix_.values) return matrix_;
  const Pattern& pattern = *matrix_.pattern;
  Matrix whole = allocate_values(matrix_.pattern, matrix_.dtype);
  with_scalar(matrix_.dtype, [&]<class T>(T) {
    map(pattern.device, pattern.rows,
        kernels::ReadSliceValues<T>{layout_->source(pattern), layout_->slices.as<kernels::Slice>(),
                                    layout_->heads.as<kernels::SliceHead>(), values_.as<T>(),
                                    constant_.as<std::uint8_t>(), whole.values.as<T>()});
  });
  return whole;
}

void SpmvPlan::shed() {
  if (layout_->reads_csr()) return;
  auto outline = std::make_shared<Pattern>();
  outline->device = matrix_.device();
  outline->rows = matrix_.rows();
  outline->cols = matrix_.cols();
  outline->nnz = matrix_.nnz();
  matrix_ = {outline, matrix_.dtype, {}};
}

Buffer SpmvPlan::make_scratch(int columns, Index rows_of_x) const {
  if (layout_->segment_count == 0) return {};
  const Index elements = (layout_->segment_count + rows_of_x) * columns;
  Buffer scratch(matrix_.device(), counter_bytes() + elements * size_of(widened(matrix_.dtype)), 1);
  detail::fill({scratch.as(), Dtype::float32, scratch.device(), counter_bytes() / 4}, 0);
  return scratch;
}

template <class T>
void SpmvPlan::multiply_jointly(const T* x, const kernels::AxpbyStep<T>& step,
                                const Buffer& scratch, void* room_for_x) const {
  const RowLayout& layout = *layout_;
  const Index groups =
      (matrix_.rows() * layout.lanes + kernels::subgroup_size - 1) / kernels::subgroup_size;
  x = in_own_numbering(x, 1, room_for_x);
  const auto run = [&]<class Rows>(const Rows& rows) {
    sweep(matrix_.device(), {layout.segment_count + groups, 1, kernels::subgroup_size, 256},
          kernels::JointProduct<T, Rows>{
              .step = step,
              .rows = rows,
              .a = {layout.columns_of(*matrix_.pattern), matrix_.values.as<T>()},
              .row_count = matrix_.rows(),
              .lane_bits = std::countr_zero(static_cast<unsigned>(layout.lanes)),
              .segments = layout.segments.as<kernels::Segment>(),
              .segment_count = layout.segment_count,
              .segment_starts = layout.segment_starts.as<int>(),
              .x = x,
              .partials = partials_in<T>(scratch),
              .arrivals = scratch.as<unsigned>()});
  };
  layout.sliced ? run(sliced_rows<T>())
                : run(kernels::CsrRows<T>{matrix_.ref<T>(), layout.long_row});
}

void SpmvPlan::apply(Scalar alpha, ConstView x, Scalar beta, View y, const Buffer& scratch) const {
  with_scalar(matrix_.dtype, [&]<class T>(T) {
    const kernels::AxpbyStep<T> step{to_kernel<T>(alpha), to_kernel<T>(beta), elements<T>(y)};
    if (x.cols == 1 && layout_->segment_count > 0)
      return multiply_jointly(elements<T>(x), step, scratch,
                              partials_in<T>(scratch) + layout_->segment_count);
    multiply<T>(elements<T>(x), static_cast<int>(x.cols), step, scratch);
  });
}

void SpmvPlan::apply(Scalar alpha, ConstView x, Scalar beta, View y) const {
  const Device device = matrix_.device();
  if (!scratch_ || context_number(device) != 0) return apply(alpha, x, beta, y, make_scratch(1));
  const Buffer room =
      layout_->renumbered ? Buffer(device, layout_->used_columns, size_of(x.dtype)) : Buffer();
  with_scalar(matrix_.dtype, [&]<class T>(T) {
    multiply_jointly<T>(elements<T>(x), {to_kernel<T>(alpha), to_kernel<T>(beta), elements<T>(y)},
                        scratch_, room.as());
  });
}

}  // namespace sparsa::detail
