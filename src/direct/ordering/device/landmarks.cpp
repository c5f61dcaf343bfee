#include "direct/ordering/device/landmarks.hpp"

#include <span>
#include <utility>

#include "device/loop.hpp"
#include "direct/ordering/device/kernels/landmarks.hpp"

namespace sparsa::detail::nested {
namespace {

/// A box has as many corners.
constexpr int most_landmarks = 8;

/// Gives up on a graph far deeper than a square grid, since each step is a launch.
Landmarks search_from(const Parts& graph, int count, const std::vector<int>& items) {
  const Device device = graph.device();
  const Buffer distances = Buffer::of<int>(device, Index{graph.size} * count).fill(0xff);
  const Buffer queue = Buffer::of<int>(device, Index{graph.size} * count);
  copy_bytes(queue.as(), device, items.data(), Device(), std::ssize(items) * Index{sizeof(int)});
  const Buffer state =
      upload<kernel::SearchState>(device, {{1, {{0, 0, static_cast<int>(items.size())}}}});
  const kernel::Search search{graph.ref(), count, distances.as<int>(), queue.as<int>(),
                              state.as<kernel::SearchState>()};
  map(device, std::ssize(items), kernel::StartSearch{search});

  const int lanes = graph.lanes(graph.mean_list < 16 ? 1 : 2);
  const int rows = device.is_cpu() ? 1 : static_cast<int>(resident_threads / lanes);
  const auto advance = [&] {
    for (const int turn : {0, 1, 2}) {
      sweep(device, {rows, 1, lanes}, kernel::AdvanceSearch{search, turn, rows});
    }
  };
  Loop loop(device, &search.state->running, advance, 4);
  constexpr int between_looks = 16;
  for (int depth = 0; depth < 6 * std::sqrt(graph.size);) {
    loop.run(between_looks, true);
    depth += 3 * between_looks;
    if (fetch(&search.state->running, device) == 0) return {count, depth, distances, {}};
  }
  return {};
}

/// The vertices around which none is more remote, ascending. Each is packed with its rank.
std::vector<Index> corners_of(const Parts& graph, const Buffer& distances) {
  const Device device = graph.device();
  Buffer held = Buffer::of<Index>(device, graph.size);
  Buffer spare = Buffer::of<Index>(device, graph.size);
  for (int radius = 0; radius < 4; ++radius) {
    sweep(device, graph.extent(6),
          kernel::SpreadRemotest{graph.ref(), distances.as<int>(),
                                 radius > 0 ? held.as<Index>() : nullptr, spare.as<Index>()});
    std::swap(held, spare);
  }
  const Buffer count = Buffer::of<int>(device, 1).fill(0);
  map(device, graph.size,
      kernel::ListCorners{held.as<Index>(), count.as<int>(), spare.as<Index>()});
  std::vector<Index> corners = fetch(spare.as<Index>(), device, fetch(count.as<int>(), device));
  std::ranges::sort(corners, {}, [](Index corner) { return unpack_counts(corner).low; });
  return corners;
}

}  // namespace

Landmarks find_landmarks(const Parts& graph, const std::vector<Span>& steps) {
  if (graph.size > kernels::largest_int / most_landmarks) return {};
  std::vector<int> items;
  int end = 0;
  for (const Span part : steps) {
    // In a grid that is numbered in order, this is seldom on a face.
    items.push_back(end + static_cast<int>(part.size() * 0.6180339887));
    end += part.size();
  }
  const Landmarks first = search_from(graph, 1, items);
  if (first.count == 0) return {};

  std::vector<Index> corners = corners_of(graph, first.distances);
  std::vector<std::span<Index>> of_parts;
  Index count = 0;
  auto next = corners.begin();
  end = 0;
  for (const Span part : steps) {
    end += part.size();
    const auto beyond = std::find_if(
        next, corners.end(), [&](Index corner) { return unpack_counts(corner).low >= end; });
    std::sort(next, beyond, std::greater());
    count = std::clamp<Index>(beyond - next, count, most_landmarks);
    of_parts.emplace_back(std::exchange(next, beyond), beyond);
  }
  items.clear();
  for (const std::span<Index> own : of_parts) {
    for (int i = 0; i < count; ++i) {
      items.push_back(unpack_counts(own[i % own.size()]).low * static_cast<int>(count) + i);
    }
  }
  return search_from(graph, static_cast<int>(count), items);
}

void cut_at_level_sets(const Landmarks& landmarks, const Parts& graph,
                       const kernel::CutsRef& cuts) {
  const Device device = graph.device();
  const Index pairs = Index{graph.parts} * landmarks.count;
  const int bins =
      std::min(2 * landmarks.depth, 8 * static_cast<int>(std::sqrt(graph.size / graph.parts)));
  const Buffer origins = Buffer::of<int>(device, pairs);
  const Buffer weights = Buffer::of<int>(device, pairs * bins).fill(0);
  const Buffer chosen = Buffer::of<int>(device, graph.parts);
  const kernel::LevelSets sets{graph.ref(),
                               graph.original.as<int>(),
                               landmarks.rows.as<int>(),
                               landmarks.count,
                               landmarks.distances.as<int>(),
                               origins.as<int>(),
                               bins,
                               weights.as<int>()};
  sweep(device, {graph.parts, landmarks.count}, kernel::CentreLevels{sets});
  sweep(device, {graph.size, landmarks.count}, kernel::WeighLevels{sets});
  teams(device, {graph.parts, 1, 1, Index{bins} * landmarks.count},
        kernel::ChooseLevelSet{sets, cuts, chosen.as<int>()});
  map(device, graph.size, kernel::CutAtLevelSet{sets, cuts, chosen.as<int>()});
}

}  // namespace sparsa::detail::nested
