#include "direct/ordering/host/derived_graph.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <numeric>
#include <utility>

#include "core/poll.hpp"
#include "device/cpu/parallel.hpp"
#include "device/kernels/hash.hpp"

namespace sparsa::detail {
namespace {

/// Runs of consecutive vertices, a task each. The threads have no say in them.
struct VertexRuns {
  VertexRuns(int size, Index entries)
      : size(size), count(static_cast<int>(std::clamp<Index>((size + entries) >> 17, 1, 32))) {}
  int begin(Index run) const { return static_cast<int>(size * run / count); }

  int size;
  int count;
};

/// `room(v)` bounds the length of a list. `fill(begin, end, at)` writes those of a run from `at`
/// on, with their ends in the offsets. The gaps between the runs are then closed.
template <class Room, class Fill>
void build_lists(DerivedGraph& graph, VertexRuns runs, bool strengths, const Room& room,
                 const Fill& fill) {
  std::vector<Index> starts(runs.count + 1);
  parallel_for(runs.count, [&](Index run) {
    Index sum = 1;
    for (int v = runs.begin(run), end = runs.begin(run + 1); v < end; ++v) sum += room(v);
    starts[run + 1] = sum;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  graph.offsets.resize(Index{runs.size} + 1);
  graph.neighbours = std::make_unique_for_overwrite<int[]>(starts.back());
  if (strengths) graph.strengths = std::make_unique_for_overwrite<float[]>(starts.back());
  parallel_for(runs.count,
               [&](Index run) { fill(runs.begin(run), runs.begin(run + 1), starts[run]); });
  for (int run = 1; run < runs.count; ++run) {
    const int begin = runs.begin(run), end = runs.begin(run + 1);
    const Index from = starts[run], to = graph.offsets[begin];
    for (int v = begin; v < end; ++v) graph.offsets[v + 1] -= from - to;
    const Index length = graph.offsets[end] - to;
    std::memmove(&graph.neighbours[to], &graph.neighbours[from], length * sizeof(int));
    if (!strengths) continue;
    std::memmove(&graph.strengths[to], &graph.strengths[from], length * sizeof(float));
  }
}

constexpr int cluster_size = 4;

/// Clusters the vertices from `begin` to `end` among themselves, and returns the clusters' weights.
/// A vertex that finds no partner gets none.
std::vector<int> cluster_run(const HostGraph& graph, const float* strengths, int heaviest,
                             unsigned salt, int begin, int end, int* clusters) {
  const int size = end - begin;
  const auto in_run = [&](int u) { return unsigned(u - begin) < unsigned(size); };
  // How strongly each vertex is joined to the cluster that grows, or negative once it is taken.
  std::vector<float> pull(size);
  std::vector<int> candidates(size + 1), weights;
  const int first = salt == 0 ? 0 : static_cast<int>(kernels::scramble(salt) % std::max(size, 1));
  for (int i = 0; i < size; ++i) {
    const int seed = begin + (i < size - first ? first + i : size - 1 - i);
    if (pull[seed - begin] < 0) continue;
    int weight = 0, found = 0, taken = 0;
    for (int v = seed; v >= 0;) {
      clusters[v] = static_cast<int>(weights.size());
      weight += graph.weights[v];
      pull[v - begin] = -std::numeric_limits<float>::infinity();
      if (++taken == cluster_size) break;
      for (Index k = graph.offsets[v]; k < graph.offsets[v + 1]; ++k) {
        const int u = graph.neighbours[k];
        if (!in_run(u)) continue;
        candidates[found] = u;
        found += std::bit_cast<int>(pull[u - begin]) == 0;
        pull[u - begin] += strengths != nullptr ? strengths[k] : 1;
      }
      v = -1;
      float most = 0;
      for (const int u : std::span(candidates).first(found)) {
        if (pull[u - begin] > most && graph.weights[u] <= heaviest - weight) {
          most = pull[u - begin];
          v = u;
        }
      }
    }
    for (const int u : std::span(candidates).first(found)) {
      pull[u - begin] = std::min(pull[u - begin], 0.0F);
    }
    if (taken > 1) {
      weights.push_back(weight);
    } else {
      clusters[seed] = -1;
    }
  }
  return weights;
}

/// A vertex left alone joins its closest cluster. If that is full, as around a hub, or it has no
/// neighbour, it joins others in the same plight.
void cluster_the_rest(const HostGraph& graph, const float* strengths, int heaviest,
                      std::vector<int>& clusters, std::vector<int>& weights) {
  std::vector<int> annexes(weights.size(), -1);
  int isolated = -1;
  for (int v = 0; v < graph.size; ++v) {
    poll_at(v + 1);
    if (clusters[v] >= 0) continue;
    int closest = -1;
    float most = 0;
    for (Index k = graph.offsets[v]; k < graph.offsets[v + 1]; ++k) {
      const int c = clusters[graph.neighbours[k]];
      const float score = c < 0 ? 0 : (strengths != nullptr ? strengths[k] : 1) / weights[c];
      if (score > most) {
        most = score;
        closest = c;
      }
    }
    const Index weight = graph.weights[v];
    const Index limit = std::min<Index>(heaviest, 3 * weight * cluster_size);
    const auto fits = [&](int c) { return c >= 0 && weights[c] + weight <= limit; };
    int chosen = closest;
    if (!fits(closest)) {
      int none = -1;
      int& annex = closest >= 0 ? annexes[closest] : graph.degree(v) == 0 ? isolated : none;
      if (!fits(annex)) annex = static_cast<int>(weights.size());
      chosen = annex;
    }
    if (chosen == std::ssize(weights)) {
      weights.push_back(0);
      annexes.push_back(-1);
    }
    clusters[v] = chosen;
    weights[chosen] += graph.weights[v];
  }
}

void contract_clusters(const HostGraph& graph, const float* strengths, CoarseGraph& coarse) {
  const auto size = static_cast<int>(coarse.weights.size());
  const int* const clusters = coarse.clusters.data();
  std::vector<int> starts(Index{size} + 2), members(graph.size);
  std::vector<Index> room(size);
  for (int v = 0; v < graph.size; ++v) {
    ++starts[clusters[v] + 2];
    room[clusters[v]] += graph.degree(v);
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (int v = 0; v < graph.size; ++v) members[starts[clusters[v] + 1]++] = v;

  const auto fill = [&](int begin, int end, Index at) {
    std::vector<float> sums(size);
    int* const neighbours = coarse.neighbours.get();
    for (int c = begin; c < end; ++c) {
      const Index first = at;
      sums[c] = 1;  // Keeps it out of its own list.
      for (int i = starts[c]; i < starts[c + 1]; ++i) {
        const int v = members[i];
        for (Index k = graph.offsets[v], last = graph.offsets[v + 1]; k < last; ++k) {
          const int d = clusters[graph.neighbours[k]];
          neighbours[at] = d;
          at += std::bit_cast<int>(sums[d]) == 0;
          sums[d] += strengths != nullptr ? strengths[k] : 1;
        }
      }
      sums[c] = 0;
      for (Index k = first; k < at; ++k) {
        coarse.strengths[k] = std::exchange(sums[neighbours[k]], 0);
      }
      coarse.offsets[c + 1] = at;
    }
  };
  build_lists(
      coarse, {size, graph.entries()}, true, [&](int c) { return room[c]; }, fill);
}

}  // namespace

DerivedGraph induced_graph(const HostGraph& graph, std::span<const int> vertices,
                           const int* places) {
  DerivedGraph part;
  part.weights.resize(vertices.size());
  const auto fill = [&](int begin, int end, Index at) {
    int* const neighbours = part.neighbours.get();
    for (int i = begin; i < end; ++i) {
      for (const int u : graph.around(vertices[i])) {
        neighbours[at] = places[u];
        at += places[u] >= 0;
      }
      part.offsets[i + 1] = at;
      part.weights[i] = graph.weights[vertices[i]];
    }
  };
  const auto size = static_cast<int>(vertices.size());
  build_lists(
      part, {size, graph.entries() / graph.size * size}, false,
      [&](int i) { return graph.degree(vertices[i]); }, fill);
  return part;
}

CoarseGraph coarse_graph(const HostGraph& graph, const float* strengths, int heaviest,
                         unsigned salt) {
  CoarseGraph coarse;
  coarse.clusters.assign(graph.size, -1);
  const VertexRuns runs(graph.size, graph.entries() / 8);
  std::vector<std::vector<int>> found(runs.count);
  parallel_for(runs.count, [&](Index run) {
    found[run] = cluster_run(graph, strengths, heaviest, salt, runs.begin(run), runs.begin(run + 1),
                             coarse.clusters.data());
  });
  coarse.weights = std::move(found[0]);
  for (int run = 1; run < runs.count; ++run) {
    const auto first = static_cast<int>(coarse.weights.size());
    for (int v = runs.begin(run), end = runs.begin(run + 1); v < end; ++v) {
      if (coarse.clusters[v] >= 0) coarse.clusters[v] += first;
    }
    coarse.weights.insert(coarse.weights.end(), found[run].begin(), found[run].end());
  }
  cluster_the_rest(graph, strengths, heaviest, coarse.clusters, coarse.weights);
  contract_clusters(graph, strengths, coarse);
  return coarse;
}

}  // namespace sparsa::detail
