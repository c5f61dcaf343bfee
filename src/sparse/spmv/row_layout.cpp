#include "sparse/spmv/row_layout.hpp"

#include <algorithm>
#include <bit>

#include "dense/views.hpp"
#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "sparse/spmv/kernels/popularity.hpp"
#include "sparse/spmv/kernels/segments_build.hpp"

namespace sparsa::detail {
namespace {

Buffer narrowed(const Buffer& wide, Index count) {
  const Block narrow(wide.device(), Dtype::int32, count);
  copy_unchecked({wide.as(), Dtype::int64, wide.device(), count}, narrow);
  return narrow.buffer;
}

constexpr Index columns_in_cache = 32768;

/// Whether it is large, and half of its entries are in long rows.
bool has_power_law(const Pattern& pattern, int long_row) {
  if (pattern.longest_row <= long_row || pattern.nnz < Index{1} << 20) return false;
  const kernels::CountLongRowEntries count{pattern.ref(), long_row};
  return 2 * reduce(pattern.device, {pattern.rows}, count).value[0] >
         static_cast<double>(pattern.nnz);
}

}  // namespace

LayoutChoice choose_layout(const Pattern& pattern) {
  const double mean = pattern.mean_row();
  // A thread for each row needs many rows to fill the device, and more when each is long.
  if (pattern.device.is_cpu() || mean > 256 ||
      static_cast<double>(pattern.rows) < 2048 * std::max(mean, 4.0)) {
    return choose_plain_layout(pattern);
  }
  const int long_row = std::max(48, static_cast<int>(3 * mean));
  if (has_power_law(pattern, long_row)) {
    // Most entries are in segments anyway. A small product is soonest done if no thread has many.
    return {.sliced = true,
            .long_row = static_cast<int>(std::clamp<Index>(pattern.nnz >> 19, 16, long_row)),
            .may_renumber = pattern.cols > 4 * columns_in_cache};
  }
  // However few the entries, a product lasts as long as one thread takes over its row.
  const Index widest = std::min<Index>(pattern.longest_row, long_row);
  if (widest > 16 && pattern.nnz < 65536 * widest) return choose_plain_layout(pattern);
  return {.sliced = true,
          .long_row = long_row,
          .may_renumber = pattern.longest_row > long_row && pattern.cols > 4 * columns_in_cache};
}

LayoutChoice choose_plain_layout(const Pattern& pattern) {
  if (pattern.device.is_cpu()) return {};
  const double mean = pattern.mean_row();
  const bool rows_fill_device = pattern.rows >= 2048;
  // If the rows do not fill the device, the longest row sets the time.
  const double spare = rows_fill_device ? 0 : static_cast<double>(pattern.longest_row) / 2;
  const auto wanted = static_cast<unsigned>(
      std::clamp(std::max(mean / 2, spare), 1.0, double{kernels::subgroup_size}));
  auto lanes = static_cast<int>(std::bit_floor(wanted));
  // If they do, fewer lanes make each row's reduction cheaper.
  while (lanes > 4 && mean < 8 * lanes && pattern.rows * lanes / 2 >= 131072) lanes /= 2;
  const int usual = rows_fill_device ? static_cast<int>(std::min(4 * mean, 1e9)) : 0;
  // Cutting has a fixed cost. Once one row needs it, shorter ones may as well be cut too.
  const int for_each_lane = pattern.longest_row > std::max(32 * lanes, usual) ? 16 : 32;
  return {.long_row = std::max(for_each_lane * lanes, usual), .lanes = lanes};
}

RowLayout::RowLayout(const Pattern& pattern, const LayoutChoice& choice) : LayoutChoice(choice) {
  if (may_renumber) renumber_columns(pattern);
  if (sliced) build_slices(pattern);
  if (pattern.longest_row > long_row) cut_long_rows(pattern);
}

Index RowLayout::bytes() const {
  return slices.bytes() + heads.bytes() + indices.bytes() + order.bytes() + segments.bytes() +
         segment_starts.bytes() + renumbered.bytes() + old_columns.bytes();
}

void RowLayout::renumber_columns(const Pattern& pattern) {
  using kernels::PopularityKeys;
  const Device device = pattern.device;
  const auto entries = static_cast<double>(pattern.nnz);
  const Buffer counts = Buffer::of<int>(device, pattern.cols).fill(0);
  map(device, pattern.nnz, kernels::CountColumns{pattern.columns.as<int>(), counts.as<int>()});
  const double popular = std::max(8 * entries / static_cast<double>(pattern.cols), 32.0);
  const auto found = reduce(device, {pattern.cols}, PopularityKeys{popular, counts.as<int>()});
  // Each product then starts by gathering x, which the saved reads must repay.
  const double used = found.value[PopularityKeys::used_columns];
  if (found.value[PopularityKeys::popular_entries] < entries / 3 + 2 * used) return;

  used_columns = static_cast<Index>(used);
  old_columns =
      narrowed(sort_pairs(counts, {}, pattern.cols, PopularityKeys::levels).values, used_columns);
  int* ranks = counts.as<int>();
  map(device, used_columns, kernels::InvertOrder{old_columns.as<int>(), ranks});
  renumbered = Buffer::of<int>(device, pattern.nnz);
  map(device, pattern.nnz,
      kernels::RenumberColumns{pattern.columns.as<int>(), ranks, renumbered.as<int>()});
}

void RowLayout::cut_long_rows(const Pattern& pattern) {
  const Device device = pattern.device;
  const Buffer starts = Buffer::of<Index>(device, pattern.rows + 1);
  map(device, pattern.rows,
      kernels::CountSegments{pattern.ref(), long_row, order.as<int>(), starts.as<Index>()});
  segment_count = scan(starts, pattern.rows);
  segments = Buffer::of<kernels::Segment>(device, segment_count);
  map(device, pattern.rows,
      kernels::FillSegments{pattern.ref(), order.as<int>(), starts.as<Index>(),
                            segments.as<kernels::Segment>()});
  segment_starts = narrowed(starts, pattern.rows + 1);
}

void RowLayout::build_slices(const Pattern& pattern) {
  const Device device = pattern.device;
  const Index count = (pattern.rows + kernels::slice_rows - 1) / kernels::slice_rows;
  const Extent extent{.rows = count, .cost = kernels::slice_rows * pattern.row_extent().cost};
  slices = Buffer::of<kernels::Slice>(device, count);
  const Buffer head_starts = Buffer::of<Index>(device, count + 1);
  const Buffer index_starts = Buffer::of<Index>(device, count + 1);
  const auto measure = [&] {
    teams(device, extent,
          kernels::MeasureSlices{source(pattern), slices.as<kernels::Slice>(),
                                 head_starts.as<Index>(), index_starts.as<Index>()});
  };
  measure();
  if (pads_much(pattern)) {
    sort_rows(pattern);
    measure();
  }
  heads = Buffer::of<kernels::SliceHead>(device, scan(head_starts, count));
  indices = Buffer::of<std::uint16_t>(device, kernels::slice_rows * scan(index_starts, count));
  teams(device, extent,
        kernels::FillSliceIndices{source(pattern), head_starts.as<Index>(),
                                  index_starts.as<Index>(), slices.as<kernels::Slice>(),
                                  heads.as<kernels::SliceHead>(), indices.as<std::uint16_t>()});
}

bool RowLayout::pads_much(const Pattern& pattern) const {
  using kernels::CountPadding;
  const auto totals = reduce(pattern.device, {pattern.rows},
                             CountPadding{source(pattern), slices.as<kernels::Slice>()});
  return totals.value[CountPadding::padding] > 0.15 * totals.value[CountPadding::entries];
}

void RowLayout::sort_rows(const Pattern& pattern) {
  using kernels::RowLengthKeys;
  const Buffer keys = Buffer::of<int>(pattern.device, pattern.rows);
  // A narrow window keeps neighbouring rows, and so their columns, together. Where rows are very
  // uneven it matters more that the longest start first, so that none is left to finish alone.
  const int window = pattern.longest_row > long_row ? kernels::largest_int : 512;
  map(pattern.device, pattern.rows, RowLengthKeys{source(pattern), window, keys.as<int>()});
  const Index limit = ((pattern.rows - 1) / window + 1) * RowLengthKeys::lengths;
  order = narrowed(sort_pairs(keys, {}, pattern.rows, limit).values, pattern.rows);
}

std::shared_ptr<const RowLayout> layout_of(const Pattern& pattern) {
  return pattern.layout.get(
      [&] { return std::make_shared<const RowLayout>(pattern, choose_layout(pattern)); });
}

}  // namespace sparsa::detail
