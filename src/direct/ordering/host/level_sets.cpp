#include "direct/ordering/host/level_sets.hpp"

#include <limits>
#include <memory>

#include "core/poll.hpp"
#include "device/cpu/parallel.hpp"

namespace sparsa::detail {

int* search_breadth_first(const HostGraph& graph, int seed, int* distances, int* queue) {
  int* end = queue;
  *end++ = seed;
  distances[seed] = 0;
  for (const int* next = queue; next != end; ++next) {
    poll_at(next - queue + 1);
    const int distance = distances[*next] + 1;
    for (const int u : graph.around(*next)) {
      if (distances[u] >= 0) continue;
      distances[u] = distance;
      *end++ = u;
    }
  }
  return end;
}

void measure_from_landmarks(const HostGraph& graph, const int* names, LandmarkDistances* table) {
  // Corners make the best landmarks, and have the fewest neighbours.
  struct Candidate {
    int vertex;
    int nearest = std::numeric_limits<int>::max();
  };
  std::vector<Candidate> candidates;
  for (int v = 0, stride = graph.size / 2048 + 1, left = 0; v < graph.size; ++v, --left) {
    if (left == 0) {
      left = stride;
      candidates.push_back({v});
    }
    if (graph.degree(v) < graph.degree(candidates.back().vertex)) candidates.back().vertex = v;
  }

  std::array<std::vector<int>, landmark_count> distances;
  std::array<int, landmark_count> landmarks{candidates.front().vertex, candidates.back().vertex};
  int known = 0;
  // The searches of a round run side by side, so their landmarks are kept apart by estimates.
  for (const int end : {2, 4, landmark_count}) {
    for (int k = std::max(known, 2); k < end; ++k) {
      landmarks[k] = std::ranges::max(candidates, {}, [&](const Candidate& c) {
                       return double(c.nearest) / graph.degree(c.vertex);
                     }).vertex;
      for (Candidate& c : candidates) {
        int apart = 0;
        for (int j = 0; j < known; ++j) {
          apart = std::max(apart, std::abs(distances[j][c.vertex] - distances[j][landmarks[k]]));
        }
        c.nearest = std::min(c.nearest, apart);
      }
    }
    parallel_for(end - known, [&](Index i) {
      distances[known + i].assign(graph.size, -1);
      const auto queue = std::make_unique_for_overwrite<int[]>(graph.size);
      search_breadth_first(graph, landmarks[known + i], distances[known + i].data(), queue.get());
    });
    known = end;
    for (Candidate& c : candidates) {
      c.nearest = distances[0][c.vertex];
      for (int j = 1; j < known; ++j) c.nearest = std::min(c.nearest, distances[j][c.vertex]);
    }
  }

  const int pieces = graph.size / 16384 + 1;
  parallel_for(pieces, [&](Index piece) {
    for (Index v = graph.size * piece / pieces, end = graph.size * (piece + 1) / pieces; v < end;
         ++v) {
      for (int k = 0; k < landmark_count; ++k) {
        table[names[v]][k] = static_cast<std::int16_t>(std::min(distances[k][v], INT16_MAX));
      }
    }
  });
}

std::optional<HostSeparator> level_set_separator(const HostGraph& graph, const int* names,
                                                 const LandmarkDistances* table, double limit) {
  int best_landmark = -1, best_level = 0;
  LandmarkDistances low = table[names[0]], high = low;
  int total = 0;
  for (int v = 0; v < graph.size; ++v) {
    const LandmarkDistances distances = table[names[v]];
    total += graph.weights[v];
    for (int k = 0; k < landmark_count; ++k) {
      low[k] = std::min(low[k], distances[k]);
      high[k] = std::max(high[k], distances[k]);
    }
  }
  std::array<Index, landmark_count> zeros{};
  Index levels = 0;
  for (int k = 0; k < landmark_count; ++k) {
    zeros[k] = levels - low[k];
    levels += high[k] - low[k] + 1;
  }
  // Scattered pieces can span any number of levels.
  if (levels > Index{2} * landmark_count * graph.size) return {};
  std::vector<int> weights(levels);
  for (int v = 0; v < graph.size; ++v) {
    const LandmarkDistances& distances = table[names[v]];
    const int weight = graph.weights[v];
#pragma GCC unroll 8
    for (int k = 0; k < landmark_count; ++k) weights[zeros[k] + distances[k]] += weight;
  }

  for (int k = 0; k < landmark_count; ++k) {
    for (int level = low[k], nearer = 0; level < high[k]; ++level) {
      const int weight = weights[zeros[k] + level];
      const double cost = HostSeparator::cost_of({nearer, total - nearer - weight, weight});
      if (cost < limit) {
        limit = cost;
        best_landmark = k;
        best_level = level;
      }
      nearer += weight;
    }
  }
  if (best_landmark < 0) return {};
  HostSeparator separator(graph, [&](int v) {
    const int level = table[names[v]][best_landmark];
    return level == best_level ? HostSeparator::between : int(level > best_level);
  });
  refine_separator(graph, separator);
  return separator;
}

}  // namespace sparsa::detail
