#include "sparse/trsv/levels.hpp"

#include <bit>
#include <numeric>

#include "core/poll.hpp"
#include "device/primitives.hpp"
#include "sparse/trsv/kernels/level_runs.hpp"

namespace sparsa::detail {
namespace {

/// For each row: its level, and its entries in the strict triangle.
struct RowDepths {
  std::vector<int> level;
  std::vector<int> length;
  int levels = 0;
};

RowDepths find_depths(const Pattern& pattern, bool lower) {
  const Buffer offsets = pattern.offsets.on(Device());
  const Buffer columns = pattern.columns.on(Device());
  const kernels::PatternRef a{offsets.as<Index>(), columns.as<int>()};
  RowDepths depths{std::vector<int>(pattern.rows), std::vector<int>(pattern.rows)};
  for (Index step = 0; step < pattern.rows; ++step) {
    poll_at(step);
    const Index row = lower ? step : pattern.rows - 1 - step;
    int level = 0;
    int length = 0;
    for (; length < a.length(row); ++length) {
      const int column = a.columns[lower ? a.begin(row) + length : a.end(row) - 1 - length];
      if (lower ? column >= row : column <= row) break;
      level = std::max(level, depths.level[column] + 1);
    }
    depths.level[row] = level;
    depths.length[row] = length;
    depths.levels = std::max(depths.levels, level + 1);
  }
  return depths;
}

/// About four entries for each lane, and more lanes where one row would hold up the level.
int choose_lane_bits(Index mean, Index longest) {
  const Index wanted =
      std::clamp<Index>(std::max((mean + 3) / 4, longest / 32), 1, kernels::subgroup_size);
  return static_cast<int>(std::bit_width(static_cast<unsigned>(wanted) - 1));
}

int choose_lane_bits(const Index* offsets, Index slots) {
  Index longest = 0;
  for (Index slot = 0; slot < slots; ++slot) {
    longest = std::max(longest, offsets[slot + 1] - offsets[slot]);
  }
  return choose_lane_bits((offsets[slots] - offsets[0]) / slots, longest);
}

template <class T>
Buffer upload(const std::vector<T>& values, Device device) {
  Buffer buffer = Buffer::of<T>(device, std::ssize(values));
  copy_bytes(buffer.as(), device, values.data(), Device(), std::ssize(values) * Index{sizeof(T)});
  return buffer;
}

}  // namespace

Levels::Levels(const Pattern& pattern, bool lower) : lower_(lower) {
  const RowDepths depths = find_depths(pattern, lower);

  // A counting sort of the rows by level.
  std::vector<int> next(Index{depths.levels} + 1);
  for (const int level : depths.level) ++next[level];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
  levels_.reserve(next.size());
  for (const int start : next) levels_.push_back({start, 0});
  std::vector<int> order(pattern.rows);
  std::vector<Index> offsets(pattern.rows + 1);
  for (int row = 0; row < pattern.rows; ++row) {
    const int slot = next[depths.level[row]]++;
    order[slot] = row;
    offsets[slot + 1] = depths.length[row];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  entries_ = offsets.back();

  if (!pattern.device.is_cpu()) {
    for (int level = 0; level < count(); ++level) {
      const int start = levels_[level].start;
      levels_[level].lane_bits =
          choose_lane_bits(&offsets[start], levels_[level + 1].start - start);
    }
  }
  on_device_ = upload(levels_, pattern.device);
  order_ = upload(order, pattern.device);
  offsets_ = upload(offsets, pattern.device);
}

Levels::Levels(const Pattern& pattern, bool lower, const std::vector<int>& starts)
    : lower_(lower),
      order_(Buffer::of<int>(pattern.device, pattern.rows)),
      offsets_(Buffer::of<Index>(pattern.device, pattern.rows + 1)) {
  const Device device = pattern.device;
  const auto rows = static_cast<int>(pattern.rows);
  for (const int start : starts) levels_.push_back({lower ? start : rows - start, 0});
  if (!lower) std::reverse(levels_.begin(), levels_.end());
  on_device_ = upload(levels_, device);

  const Buffer sizes = Buffer::of<kernels::LevelSize>(device, count()).fill(0);
  const kernels::LevelTable table{on_device_.as<kernels::Level>(), count(),
                                  sizes.as<kernels::LevelSize>()};
  map(device, rows,
      kernels::MeasureRuns{pattern.ref(), rows, lower, table, order_.as<int>(),
                           offsets_.as<Index>()});
  entries_ = scan(offsets_, rows);
  map(device, count(), kernels::CountLevelEntries{table, offsets_.as<Index>()});
  if (device.is_cpu()) return;

  const std::vector found = fetch(table.sizes, device, count());
  for (int level = 0; level < count(); ++level) {
    const int slots = levels_[level + 1].start - levels_[level].start;
    levels_[level].lane_bits =
        choose_lane_bits(found[level].entries / slots, -found[level].minus_longest);
  }
  on_device_ = upload(levels_, device);
}

Levels::Levels(std::vector<kernels::Level> levels, Buffer order)
    : lower_(true),
      levels_(std::move(levels)),
      on_device_(upload(levels_, order.device())),
      order_(std::move(order)) {}

Levels Levels::with_lanes(int lanes) const {
  Levels other = *this;
  if (order_.device().is_cpu()) return other;
  for (kernels::Level& level : other.levels_) {
    level.lane_bits = std::countr_zero(static_cast<unsigned>(lanes));
  }
  other.on_device_ = upload(other.levels_, order_.device());
  return other;
}

}  // namespace sparsa::detail
