#include <algorithm>
#include <numeric>

#include "device/cpu/parallel.hpp"
#include "direct/symbolic/large_vector.hpp"
#include "direct/symbolic/linked_tree.hpp"

namespace sparsa::detail {

AssemblyTree sort_by_depth(const LinkedTree& linked) {
  constexpr Index chunk = 2048;
  AssemblyTree tree;
  tree.rows = linked.rows;
  tree.entries = linked.cost.entries;
  tree.flops = linked.cost.flops;
  tree.nodes = large_vector<Supernode>(linked.count);
  // A placed node's `first_child` is still a link until its children are placed too.
  const auto place_siblings = [&](int link, int parent, int next) {
    while (link >= 0) {
      const LinkedNode& node = linked.nodes.as<LinkedNode>()[link];
      tree.nodes[next++] = {node.first_step,  node.pivots,   node.updates,  parent,
                            node.first_child, node.children, node.first_row};
      link = node.next_sibling;
    }
    return next;
  };

  std::vector<int> starts;
  int begin = 0;
  for (int end = place_siblings(linked.first_root, -1, 0); begin < end;) {
    tree.levels.push_back(begin);
    const Index chunks = (end - begin + chunk - 1) / chunk;
    const auto each_node = [&](Index part, const auto& visit) {
      const auto last = static_cast<int>(std::min<Index>(end, begin + (part + 1) * chunk));
      for (auto i = static_cast<int>(begin + part * chunk); i < last; ++i) visit(i);
    };
    starts.assign(chunks + 1, end);
    parallel_for(chunks, [&](Index part) {
      int children = 0;
      each_node(part, [&](int i) { children += tree.nodes[i].children; });
      starts[part + 1] = children;
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    parallel_for(chunks, [&](Index part) {
      int next = starts[part];
      each_node(part, [&](int i) {
        next = place_siblings(std::exchange(tree.nodes[i].first_child, next), i, next);
      });
    });
    begin = std::exchange(end, starts.back());
  }
  tree.levels.push_back(begin);
  return tree;
}

}  // namespace sparsa::detail
