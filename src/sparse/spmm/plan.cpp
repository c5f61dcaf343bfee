#include "sparse/spmm/plan.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "device/dispatch.hpp"
#include "sparse/spmm/packs.hpp"

namespace sparsa::detail {
namespace {

bool is_mostly_diagonals(const RowLayout& layout) {
  if (!layout.sliced || layout.order || layout.segment_count > 0) return false;
  using kernels::CountDiagonals;
  const auto widths = reduce(layout.slices.device(), {layout.slice_count()},
                             CountDiagonals{layout.slices.as<kernels::Slice>()});
  return widths.value[CountDiagonals::diagonal] > 0.9 * widths.value[CountDiagonals::all];
}

bool has_near_rows(ConstView x) {
  return x.rows <= 1 || std::abs(x.row_stride) <= kernels::largest_int / size_of(x.dtype);
}

kernels::BlockSource source_of(ConstView x) {
  const Index size = size_of(x.dtype);
  return {static_cast<const char*>(x.data), x.col_stride * size,
          x.rows <= 1 ? 0 : static_cast<int>(x.row_stride * size)};
}

template <class T>
kernels::BlockTarget<T> target_of(Scalar alpha, Scalar beta, View y) {
  return {output_ref<T>(y), to_kernel<T>(alpha), to_kernel<T>(beta), is_made_of_packs(y)};
}

template <class Piece, int Count, class Rows>
void launch_product(const Rows& rows, int lanes, int most_cells, Scalar alpha, ConstView x,
                    Scalar beta, View y) {
  using T = typename Piece::Element;
  const Cover cover(y.rows, y.cols, Piece::size, Count, most_cells);
  sweep(y.device, cover.extent(lanes),
        kernels::BlockProduct<Rows, Piece, Count>{cover.tiling, rows, source_of(x),
                                                  target_of<T>(alpha, beta, y)});
}

/// With threads across the packs of x's rows.
template <class T, class Rows>
void multiply_packs(const Rows& rows, int lanes, Scalar alpha, ConstView x, Scalar beta, View y) {
  // Two packs for each thread halve the work on indices, and pay once a row is over a cache line.
  if (y.cols * Index{sizeof(T)} > 128) {
    launch_product<kernels::Pack<T>, 2>(rows, lanes, kernels::max_columns, alpha, x, beta, y);
  } else {
    launch_product<kernels::Pack<T>, 1>(rows, lanes, kernels::max_columns, alpha, x, beta, y);
  }
}

}  // namespace

SpmmPlan::SpmmPlan(Matrix matrix, std::shared_ptr<const RowLayout> layout)
    : matrix_(std::move(matrix)), layout_(std::move(layout)) {
  if (!is_mostly_diagonals(*layout_)) return;
  const Pattern& pattern = *matrix_.pattern;
  values_ =
      Buffer(pattern.device, kernels::slice_rows * layout_->head_count(), size_of(matrix_.dtype));
  constant_ = Buffer::of<std::uint8_t>(pattern.device, layout_->slice_count());
  with_scalar(matrix_.dtype, [&]<class T>(T) {
    teams(pattern.device, {layout_->slice_count()},
          kernels::FillSliceValues<T>{layout_->source(pattern),
                                      layout_->slices.as<kernels::Slice>(),
                                      layout_->heads.as<kernels::SliceHead>(),
                                      layout_->indices.as<std::uint16_t>(),
                                      {matrix_.values.as<T>()},
                                      values_.as<T>(),
                                      constant_.as<std::uint8_t>()});
  });
}

int SpmmPlan::csr_lanes() const {
  if (!layout_->sliced) return layout_->lanes;
  // A batch of entries for each lane. Where rows are cut, the rest are shorter than the mean.
  const double wanted = matrix_.pattern->mean_row() / (layout_->segment_count > 0 ? 8 : 4);
  return static_cast<int>(std::bit_floor(
      static_cast<unsigned>(std::clamp(wanted, 1.0, double{kernels::subgroup_size}))));
}

template <class T>
void SpmmPlan::apply_to_part(Scalar alpha, ConstView x, Scalar beta, View y) const {
  const RowLayout& layout = *layout_;
  const kernels::DiagonalBlockRows<T> diagonals{
      matrix_.ref<T>(), layout.slices.as<kernels::Slice>(), layout.heads.as<kernels::SliceHead>(),
      values_.as<T>(), constant_.as<std::uint8_t>()};
  const bool in_packs = is_made_of_packs(x) && has_near_rows(x);
  if (by_diagonals() && !in_packs && std::abs(x.row_stride) <= 4) {
    // Neighbouring rows of x share cache lines, so a thread for each row reads it where it is.
    return launch_product<kernels::Single<T>, kernels::strided_columns<T>>(diagonals, 1, 1, alpha,
                                                                           x, beta, y);
  }
  const Block copy = in_packs ? Block() : copy_to_pack_rows(x);
  if (!in_packs) x = copy;
  if (by_diagonals()) return multiply_packs<T>(diagonals, 1, alpha, x, beta, y);

  kernels::CsrBlockRows<T> rows{matrix_.ref<T>()};
  Block partials;
  if (layout.segment_count > 0) {
    partials = make_pack_rows(y.device, y.dtype, layout.segment_count, y.cols);
    const kernels::CsrBlockRows<T> pieces{rows.a, layout.segments.as<kernels::Segment>()};
    multiply_packs<T>(pieces, kernels::subgroup_size, 1, x, 0, partials);
    // Sort rows by length only if they are this uneven: the natural order has better locality.
    rows.order = layout.order.as<int>();
    rows.segment_starts = layout.segment_starts.as<int>();
    rows.partials = source_of(partials);
  }
  multiply_packs<T>(rows, csr_lanes(), alpha, x, beta, y);
}

void SpmmPlan::apply(Scalar alpha, ConstView x, Scalar beta, View y) const {
  const Index most = columns_at_once(std::max(x.rows, y.rows));
  for (Index first = 0; first < y.cols; first += most) {
    const Index count = std::min(most, y.cols - first);
    with_scalar(matrix_.dtype, [&]<class T>(T) {
      apply_to_part<T>(alpha, x.columns(first, count), beta, y.columns(first, count));
    });
  }
}

}  // namespace sparsa::detail
