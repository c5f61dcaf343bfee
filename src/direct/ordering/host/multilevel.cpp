#include "direct/ordering/host/multilevel.hpp"

#include <numeric>

#include "device/kernels/hash.hpp"
#include "direct/ordering/host/derived_graph.hpp"

namespace sparsa::detail {
namespace {

HostSeparator separate_by_levels(const HostGraph& graph, const float* strengths, int heaviest,
                                 unsigned salt) {
  if (graph.size > 100) {
    const CoarseGraph coarse = coarse_graph(graph, strengths, heaviest, salt);
    if (coarse.view().size < 0.9 * graph.size) {
      const HostSeparator rough =
          separate_by_levels(coarse.view(), coarse.strengths.get(), heaviest, salt);
      HostSeparator separator(graph, [&](int v) { return rough.sides[coarse.clusters[v]]; });
      refine_separator(graph, separator);
      return separator;
    }
  }
  // The coarsest graph is cut from a few starts.
  HostSeparator best;
  for (int i = 0; i < 3; ++i) {
    HostSeparator grown =
        grow_separator(graph, static_cast<int>(kernels::scramble(i, salt) % graph.size));
    if (i == 0 || grown.cost() < best.cost()) best = std::move(grown);
  }
  return best;
}

}  // namespace

HostSeparator multilevel_separator(const HostGraph& graph, unsigned salt) {
  const int total = std::accumulate(graph.weights, graph.weights + graph.size, 0);
  return separate_by_levels(graph, nullptr, total / 30 + 1, salt);
}

}  // namespace sparsa::detail
