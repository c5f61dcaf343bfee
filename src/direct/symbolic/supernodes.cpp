// Each part has a run of the nodes, of the steps and of the rows, all three in its own postorder.
#include <algorithm>
#include <limits>

#include "core/poll.hpp"
#include "device/cpu/parallel.hpp"
#include "direct/symbolic/linked_tree.hpp"

namespace sparsa::detail {
namespace {

/// What a part takes, or where it starts.
struct PartShare {
  int nodes = 0;
  int steps = 0;
  Index rows = 0;
};

/// A root of a part's forest, and its parent vertex or -1.
struct PartRoot {
  int node;
  int parent;
};

/// The union of ascending runs and of loose rows.
class RowUnion {
 public:
  std::vector<int> loose;

  void clear() {
    loose.clear();
    runs_.clear();
  }

  /// A short run is cheaper to sort than to merge into a long union.
  void add(std::span<const int> run, int total) {
    if (std::ssize(run) * 16 < total) {
      loose.insert(loose.end(), run.begin(), run.end());
    } else if (!run.empty()) {
      runs_.push_back(run);
    }
  }

  /// The union is known to have `total` rows.
  void write(int* result, int total) {
    if (std::ssize(spare_) < total) spare_.resize(total);
    if (!std::ranges::is_sorted(loose)) std::ranges::sort(loose);
    int* now = runs_.size() % 2 == 0 ? result : spare_.data();
    int* other = now == result ? spare_.data() : result;
    int* end = std::unique_copy(loose.begin(), loose.end(), now);
    for (const std::span<const int> run : runs_) {
      if (end - now == total) break;
      end = unite_runs(now, end, run.data(), run.data() + run.size(), other);
      std::swap(now, other);
    }
    if (now != result) std::copy(now, end, result);
  }

 private:
  /// std::set_union without its branches.
  static int* unite_runs(const int* a, const int* a_end, const int* b, const int* b_end, int* to) {
    while (a < a_end && b < b_end) {
      const int x = *a;
      const int y = *b;
      *to++ = std::min(x, y);
      a += int{x <= y};
      b += int{y <= x};
    }
    return std::copy(b, b_end, std::copy(a, a_end, to));
  }

  std::vector<std::span<const int>> runs_;
  std::vector<int> spare_;
};

class SupernodeBuilder {
 public:
  SupernodeBuilder(const EliminationTree& tree, const Relaxation& relaxation)
      : tree_(tree),
        graph_(tree.graph),
        relaxation_(relaxation),
        starts_(graph_.parts.size() + 1),
        roots_(graph_.parts.size()),
        costs_(graph_.parts.size()),
        spaces_(graph_.domains() > 0 ? thread_count() : 1),
        pivots_(Buffer::of<int>(Device(), graph_.size())),
        sequence_(Buffer::of<int>(Device(), graph_.size())) {}

  LinkedTree build() && {
    const Index parts = std::ssize(graph_.parts);
    // The top goes first, since it may be the largest.
    parallel_for(parts, [&](Index i) { merge(parts - 1 - i); });
    allocate();
    parallel_for(parts, [&](Index i) { number(parts - 1 - i); });
    link_parts();
    parallel_for(parts - 1, [&](Index part) { list_rows(part); });
    list_rows(parts - 1);
    for (const FactorCost& cost : costs_) result_.cost += cost;
    return std::move(result_);
  }

 private:
  /// What a vertex's subtree takes, and then the end of the room left in its supernode's subtree.
  struct Room {
    int nodes;
    int steps;
    int vertices;
    /// In a supernode's top vertex: its own vertices, and then the end of the room left for them.
    int members;
    int next_step;
    int head;
  };
  struct alignas(64) WorkSpace {
    Amalgamator amalgamator;
    std::vector<Room> rooms;
    std::vector<int> reached;
    RowUnion rows;
  };

  WorkSpace& space() { return spaces_[spaces_.size() > 1 ? thread_number() : 0]; }
  LinkedNode* nodes() const { return result_.nodes.as<LinkedNode>(); }

  void merge(Index part) {
    const StepRange range = eliminated_part(graph_, part);
    int* pivots = pivots_.as<int>() + range.begin;
    PartShare share;
    FactorCost cost;
    for (const auto& cluster : space().amalgamator.merge(tree_, range, relaxation_)) {
      *pivots++ = cluster.merged ? 0 : cluster.pivots;
      if (cluster.merged) continue;
      ++share.nodes;
      share.steps += cluster.pivots;
      share.rows += cluster.updates;
      cost += FactorCost::of(cluster.pivots, cluster.updates);
    }
    starts_[part + 1] = share;
    costs_[part] = cost;
  }

  void allocate() {
    for (std::size_t i = 1; i < starts_.size(); ++i) {
      starts_[i].nodes += starts_[i - 1].nodes;
      starts_[i].steps += starts_[i - 1].steps;
      starts_[i].rows += starts_[i - 1].rows;
    }
    result_.count = starts_.back().nodes + int{graph_.kept > 0};
    result_.nodes = Buffer::of<LinkedNode>(Device(), result_.count);
    result_.rows = Buffer::of<int>(Device(), starts_.back().rows + graph_.kept);
    result_.steps = Buffer::of<int>(Device(), graph_.size());
  }

  /// Makes the part's nodes, and replaces each vertex's element of `pivots_` by its node.
  void number(Index part) {
    const StepRange range = eliminated_part(graph_, part);
    const int size = range.end - range.begin;
    const int* parents = tree_.parents.as<int>() + range.begin;
    const int* updates = tree_.updates.as<int>() + range.begin;
    int* pivots = pivots_.as<int>() + range.begin;
    const auto parent_of = [&](int i) {
      return parents[i] >= 0 && parents[i] < range.end ? parents[i] - range.begin : -1;
    };
    std::vector<Room>& rooms = space().rooms;
    rooms.assign(size, {0, 0, 1, 1, 0, 0});
    for (int i = 0; i < size; ++i) {
      Room& own = rooms[i];
      own.nodes += int{pivots[i] > 0};
      own.steps += pivots[i];
      if (parent_of(i) < 0) continue;
      Room& above = rooms[parent_of(i)];
      above.nodes += own.nodes;
      above.steps += own.steps;
      above.vertices += own.vertices;
      above.members += pivots[i] > 0 ? 0 : own.members;
    }

    Room forest{starts_[part + 1].nodes, starts_[part + 1].steps, range.end, 0, 0, 0};
    for (int i = size - 1; i >= 0; --i) {
      poll_at(i + 1);
      const int parent = parent_of(i);
      if (pivots[i] == 0) {
        rooms[i].head = rooms[parent].head;
        pivots[i] = pivots[parent];
      } else {
        Room& around = parent >= 0 ? rooms[rooms[parent].head] : forest;
        const Room taken = rooms[i];
        const int node = around.nodes - 1;
        nodes()[node] = {around.steps - pivots[i], pivots[i], updates[i], -1, 0, -1, 0};
        rooms[i] = {node,
                    around.steps - pivots[i],
                    around.vertices - taken.members,
                    around.vertices,
                    around.steps,
                    i};
        around.nodes -= taken.nodes;
        around.steps -= taken.steps;
        around.vertices -= taken.vertices;
        pivots[i] = node;
        if (parent >= 0) {
          adopt(pivots[parent], node);
        } else {
          roots_[part].push_back({node, parents[i]});
        }
      }
      Room& head = rooms[rooms[i].head];
      const int vertex = range.begin + i;
      sequence_.as<int>()[--head.members] = vertex;
      result_.steps.as<int>()[vertex] = head.next_step -= graph_.weight(vertex);
    }
  }

  void adopt(int parent, int child) {
    nodes()[child].next_sibling = std::exchange(nodes()[parent].first_child, child);
    ++nodes()[parent].children;
  }

  void link_parts() {
    const int first_kept = graph_.size() - graph_.kept;
    const PartShare end = starts_.back();
    if (graph_.kept > 0) nodes()[end.nodes] = {end.steps, 0, graph_.kept, -1, 0, -1, end.rows};
    for (int i = 0; i < graph_.kept; ++i) {
      result_.steps.as<int>()[first_kept + i] = result_.rows.as<int>()[end.rows + i] =
          end.steps + i;
    }
    const auto add_root = [&](int node) {
      nodes()[node].next_sibling = std::exchange(result_.first_root, node);
    };
    for (Index part = std::ssize(roots_) - 1; part >= 0; --part) {
      for (const PartRoot root : roots_[part]) {
        if (root.parent < 0) {
          add_root(root.node);
        } else {
          adopt(root.parent < first_kept ? pivots_.as<int>()[root.parent] : end.nodes, root.node);
        }
      }
    }
    if (graph_.kept > 0) add_root(end.nodes);
  }

  void list_rows(Index part) {
    WorkSpace& work = space();
    int* rows = result_.rows.as<int>();
    const int* vertices = sequence_.as<int>() + graph_.parts[part].begin;
    Index first_row = starts_[part].rows;
    for (int i = starts_[part].nodes; i < starts_[part + 1].nodes; ++i) {
      LinkedNode& node = nodes()[i];
      if (node.updates > 256 || i % 1024 == 0) poll();
      node.first_row = std::exchange(first_row, first_row + node.updates);
      const int end = node.first_step + node.pivots;
      work.rows.clear();
      vertices = add_own_rows(node, vertices, work);
      for (int c = node.first_child; c >= 0; c = nodes()[c].next_sibling) {
        const int* first = rows + nodes()[c].first_row;
        const int* last = first + nodes()[c].updates;
        while (first < last && *first < end) ++first;
        work.rows.add({first, last}, node.updates);
      }
      work.rows.write(rows + node.first_row, node.updates);
    }
  }

  /// Adds the later rows that the node's vertices touch, and returns the next node's vertices.
  const int* add_own_rows(const LinkedNode& node, const int* vertices, WorkSpace& work) const {
    const int* steps = result_.steps.as<int>();
    const int end = node.first_step + node.pivots;
    std::vector<int>& found = graph_.weights ? work.reached : work.rows.loose;
    found.clear();
    for (int left = node.pivots; left > 0; left -= graph_.weight(*vertices++)) {
      for (const int neighbour : graph_.around(*vertices)) {
        if (neighbour < *vertices || steps[neighbour] < end) continue;
        found.push_back(graph_.weights ? neighbour : steps[neighbour]);
      }
    }
    if (!graph_.weights) return vertices;
    std::ranges::sort(found, {}, [&](int vertex) { return steps[vertex]; });
    found.erase(std::ranges::unique(found).begin(), found.end());
    for (const int vertex : found) {
      for (int k = 0; k < graph_.weight(vertex); ++k) work.rows.loose.push_back(steps[vertex] + k);
    }
    return vertices;
  }

  const EliminationTree& tree_;
  const OrderedGraph& graph_;
  Relaxation relaxation_;
  /// For each part, and then for their end.
  std::vector<PartShare> starts_;
  std::vector<std::vector<PartRoot>> roots_;
  std::vector<FactorCost> costs_;
  std::vector<WorkSpace> spaces_;
  /// Ints: the pivots of the supernode whose top vertex this is, or 0.
  Buffer pivots_;
  /// The int vertices by their steps.
  Buffer sequence_;
  LinkedTree result_;
};

}  // namespace

LinkedTree link_supernodes(const EliminationTree& tree, const Relaxation& relaxation) {
  return SupernodeBuilder(tree, relaxation).build();
}

}  // namespace sparsa::detail
