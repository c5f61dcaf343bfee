#include "direct/symbolic/assembly_tree.hpp"

#include <algorithm>

#include "device/cpu/launch.hpp"
#include "direct/symbolic/large_vector.hpp"
#include "direct/symbolic/linked_tree.hpp"
#include "direct/symbolic/order_choice.hpp"
#include "direct/symbolic/weak_rows.hpp"

namespace sparsa::detail {
namespace {

/// Partners go at the later of their steps.
EliminationTree follow_permutation(const CompressedGraph& compressed, const OrderingHints& hints) {
  const Buffer merged = compressed.vertex_of_row.on(Device());
  const int size = compressed.graph.size();
  const Buffer weights = merged ? compressed.graph.weights.on(Device()) : Buffer();
  std::vector<int> met(merged ? size : 0);
  EliminationOrder order;
  order.vertices.reserve(size);
  for (const int row : hints.permutation) {
    const int vertex = merged ? merged.as<int>()[row] : row;
    if (vertex >= size - hints.kept) continue;
    if (!merged || ++met[vertex] == weights.as<int>()[vertex]) order.vertices.push_back(vertex);
  }
  for (int vertex = size - hints.kept; vertex < size; ++vertex) order.vertices.push_back(vertex);
  return count_elimination(
      apply_order(compressed.graph, static_cast<bool>(merged), order, hints.kept));
}

std::vector<int> rows_by_step(const OrderedGraph& graph, const Buffer& first_steps,
                              const Buffer& vertex_of_row, Index rows) {
  std::vector<int> order = large_vector<int>(rows);
  const int* steps = first_steps.as<int>();
  const int* originals = graph.originals.as<int>();
  if (!vertex_of_row) {
    cpu::map(rows, [steps, originals, to = order.data()](Index i) { to[steps[i]] = originals[i]; });
    return order;
  }
  const Buffer next = Buffer::of<int>(Device(), graph.size());
  int* next_steps = next.as<int>();
  cpu::map(graph.size(), [=](Index i) { next_steps[originals[i]] = steps[i]; });
  const Buffer vertices = vertex_of_row.on(Device());
  for (int row = 0; row < rows; ++row) order[next_steps[vertices.as<int>()[row]]++] = row;
  return order;
}

}  // namespace

AssemblyTree analyse_pattern(const PatternPtr& a, const OrderingHints& hints) {
  return analyse_pattern(a, hints, a->device.is_cpu() ? Processor::cpu : Processor::gpu);
}

AssemblyTree analyse_pattern(const PatternPtr& a, const OrderingHints& hints, Processor target) {
  const bool given = !hints.permutation.empty();
  const CompressedGraph compressed = compress_pattern(a, hints.partners, hints.kept, !given);
  const EliminationTree elimination =
      given ? follow_permutation(compressed, hints) : choose_order(compressed, hints.kept, target);
  LinkedTree linked = link_supernodes(elimination, relaxation_for(elimination, target));
  if (target == Processor::gpu) add_summing_nodes(linked);
  AssemblyTree tree = sort_by_depth(linked);
  tree.order = rows_by_step(elimination.graph, linked.steps, compressed.vertex_of_row, a->rows);
  arrange_weak_rows(tree, hints);
  return tree;
}

}  // namespace sparsa::detail
