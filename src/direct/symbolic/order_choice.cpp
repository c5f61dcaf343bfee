#include "direct/symbolic/order_choice.hpp"

#include "direct/ordering/host/minimum_degree.hpp"

namespace sparsa::detail {

EliminationTree choose_order(const CompressedGraph& compressed, int kept, Processor /*target*/) {
  const SparseCore core = sparse_core(compressed.graph, kept);
  EliminationOrder order =
      minimum_degree({pattern_on(core.graph.edges, Device()), core.graph.weights.on(Device())});
  if (!core.originals.empty()) {
    for (int& vertex : order.vertices) vertex = core.originals[vertex];
    order.vertices.insert(order.vertices.end(), core.originals.begin() + core.graph.size(),
                          core.originals.end());
  }
  return count_elimination(
      apply_order(compressed.graph, static_cast<bool>(compressed.vertex_of_row), order, kept));
}

}  // namespace sparsa::detail
