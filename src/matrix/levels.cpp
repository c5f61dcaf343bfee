#include "matrix/levels.hpp"

#include <bit>
#include <numeric>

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
int choose_lane_bits(const Index* offsets, Index slots) {
  Index longest = 0;
  for (Index slot = 0; slot < slots; ++slot) {
    longest = std::max(longest, offsets[slot + 1] - offsets[slot]);
  }
  const Index mean = (offsets[slots] - offsets[0]) / slots;
  const Index wanted = std::clamp<Index>(std::max((mean + 3) / 4, longest / 32), 1, 32);
  return static_cast<int>(std::bit_width(static_cast<unsigned>(wanted) - 1));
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

}  // namespace sparsa::detail
