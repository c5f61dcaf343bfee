#include "sparse/spmv/plan.hpp"

#include <bit>

#include "device/context.hpp"
#include "device/dispatch.hpp"
#include "sparse/spmv/kernels/joint_product.hpp"

namespace sparsa::detail {

SpmvPlan::SpmvPlan(Matrix matrix, std::shared_ptr<const RowLayout> layout)
    : matrix_(std::move(matrix)), layout_(std::move(layout)) {
  const Device device = matrix_.device();
  if (layout_->sliced) {
    values_ = Buffer(device, kernels::slice_rows * layout_->head_count(), size_of(matrix_.dtype));
    constant_ = Buffer::of<std::uint8_t>(device, layout_->slice_count());
    refresh();
  } else if (layout_->segment_count > 0 && !layout_->renumbered) {
    partials_ = Buffer(device, layout_->segment_count, size_of(matrix_.dtype));
    arrivals_ = Buffer::of<unsigned>(device, layout_->segment_count).fill(0);
  }
}

SpmvPlan SpmvPlan::plain(const Matrix& matrix) {
  const Pattern& pattern = *matrix.pattern;
  return {matrix, std::make_shared<const RowLayout>(pattern, choose_plain_layout(pattern))};
}

Index SpmvPlan::bytes() const {
  return layout_->bytes() + values_.bytes() + constant_.bytes() + partials_.bytes() +
         arrivals_.bytes();
}

void SpmvPlan::refresh() {
  if (!layout_->sliced) return;
  const Pattern& pattern = *matrix_.pattern;
  const Extent extent{.rows = layout_->slice_count(),
                      .cost = kernels::slice_rows * pattern.row_extent().cost};
  with_scalar(matrix_.dtype, [&]<class T>(T) {
    teams(
        pattern.device, extent,
        kernels::FillSliceValues<T>{layout_->source(pattern), layout_->slices.as<kernels::Slice>(),
                                    layout_->heads.as<kernels::SliceHead>(), matrix_.values.as<T>(),
                                    values_.as<T>(), constant_.as<std::uint8_t>()});
  });
}

void SpmvPlan::shed_values() {
  if (layout_->sliced && layout_->segment_count == 0) matrix_.values = {};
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
  shed_values();
  if (matrix_.values) return;
  auto outline = std::make_shared<Pattern>();
  outline->device = matrix_.device();
  outline->rows = matrix_.rows();
  outline->cols = matrix_.cols();
  outline->nnz = matrix_.nnz();
  matrix_ = {outline, matrix_.dtype, {}};
}

Buffer SpmvPlan::make_scratch(int columns) const {
  if (layout_->segment_count == 0) return {};
  return {matrix_.device(), (layout_->segment_count + layout_->used_columns) * columns,
          size_of(widened(matrix_.dtype))};
}

void SpmvPlan::apply(Scalar alpha, ConstView x, Scalar beta, View y, const Buffer& scratch) const {
  with_scalar(matrix_.dtype, [&]<class T>(T) {
    const kernels::AxpbyStep<T> step{to_kernel<T>(alpha), to_kernel<T>(beta),
                                     static_cast<T*>(y.data)};
    multiply<T>(static_cast<const T*>(x.data), static_cast<int>(x.cols), step, scratch);
  });
}

void SpmvPlan::apply(Scalar alpha, ConstView x, Scalar beta, View y) const {
  if (!arrivals_) return apply(alpha, x, beta, y, make_scratch(1));
  const RowLayout& layout = *layout_;
  const Device device = matrix_.device();
  const bool shares = context_number(device) == 0;
  const Buffer partials = shares ? partials_ : Buffer(device, partials_.bytes(), 1);
  const Buffer arrivals = shares ? arrivals_ : Buffer(device, arrivals_.bytes(), 1).fill(0);
  const Index groups =
      (matrix_.rows() * layout.lanes + kernels::subgroup_size - 1) / kernels::subgroup_size;
  with_scalar(matrix_.dtype, [&]<class T>(T) {
    sweep(matrix_.device(), {layout.segment_count + groups, 1, kernels::subgroup_size, 256},
          kernels::JointProduct<T>{
              .step = {to_kernel<T>(alpha), to_kernel<T>(beta), static_cast<T*>(y.data)},
              .rows = {matrix_.ref<T>(), layout.long_row},
              .row_count = matrix_.rows(),
              .lane_bits = std::countr_zero(static_cast<unsigned>(layout.lanes)),
              .segments = layout.segments.as<kernels::Segment>(),
              .segment_count = layout.segment_count,
              .segment_starts = layout.segment_starts.as<int>(),
              .x = static_cast<const T*>(x.data),
              .partials = partials.as<T>(),
              .arrivals = arrivals.as<unsigned>()});
  });
}

}  // namespace sparsa::detail
