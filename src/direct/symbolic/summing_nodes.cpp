#include <algorithm>
#include <tuple>

#include "core/poll.hpp"
#include "device/cpu/launch.hpp"
#include "direct/symbolic/linked_tree.hpp"

namespace sparsa::detail {
namespace {

constexpr int crowd_of_children = 96;
constexpr int most_summed_children = 32;
constexpr int most_summed_rows = 96;

/// The new nodes under one crowded node. They are numbered, and their rows placed, as if no other
/// node were crowded.
class SummingLayers {
 public:
  SummingLayers(const LinkedTree& tree, int parent) : tree_(&tree), parent_(parent) {}

  void plan() {
    for (int c = node(parent_).first_child; c >= 0; c = node(c).next_sibling) {
      children_.push_back(c);
    }
    while (std::ssize(children_) > crowd_of_children && add_layer()) continue;
  }

  Index new_nodes() const { return std::ssize(nodes_); }
  Index new_rows() const { return std::ssize(rows_); }

  /// Into a tree with room for them at that node and row.
  void write(const LinkedTree& grown, int first_node, Index first_row) const {
    auto* nodes = grown.nodes.as<LinkedNode>();
    const auto placed = [&](int i) { return i < tree_->count ? i : i - tree_->count + first_node; };
    const auto link = [&](LinkedNode& parent, std::span<const int> children) {
      parent.first_child = -1;
      parent.children = static_cast<int>(children.size());
      for (auto i = children.rbegin(); i != children.rend(); ++i) {
        nodes[placed(*i)].next_sibling = std::exchange(parent.first_child, placed(*i));
      }
    };
    std::ranges::copy(rows_, grown.rows.as<int>() + first_row);
    for (Index i = 0; i < new_nodes(); ++i) {
      LinkedNode& sum = nodes[first_node + i] = nodes_[i];
      sum.first_row += first_row;
      link(sum, std::span(members_).subspan(sum.first_child, sum.children));
    }
    link(nodes[parent_], children_);
  }

 private:
  const LinkedNode& node(int i) const {
    return i < tree_->count ? tree_->nodes.as<LinkedNode>()[i] : nodes_[i - tree_->count];
  }
  std::span<const int> rows_of(int i) const {
    const int* rows = i < tree_->count ? tree_->rows.as<int>() : rows_.data();
    return {rows + node(i).first_row, static_cast<std::size_t>(node(i).updates)};
  }

  /// Returns false, with no change, if too few children can be summed to be worth a level.
  bool add_layer() {
    std::vector<int> layer;
    // Children that start and end at the same rows tend to share the others.
    std::vector<std::tuple<int, int, int>> small;
    for (const int child : children_) {
      if (node(child).updates > most_summed_rows) {
        layer.push_back(child);
      } else {
        small.emplace_back(rows_of(child).front(), rows_of(child).back(), child);
      }
    }
    std::ranges::sort(small);
    const auto before = std::tuple(nodes_.size(), rows_.size(), members_.size());
    std::vector<int> group;
    std::vector<int> rows;
    std::vector<int> wider;
    for (const auto& [first, last, child] : small) {
      poll_at(child);
      wider.clear();
      std::ranges::set_union(rows, rows_of(child), std::back_inserter(wider));
      if (std::ssize(wider) > most_summed_rows || std::ssize(group) == most_summed_children) {
        layer.push_back(sum_of(group, rows));
        group.clear();
        wider.assign(rows_of(child).begin(), rows_of(child).end());
      }
      group.push_back(child);
      rows.swap(wider);
    }
    if (!group.empty()) layer.push_back(sum_of(group, rows));
    if (layer.size() * 2 > children_.size()) {
      nodes_.resize(std::get<0>(before));
      rows_.resize(std::get<1>(before));
      members_.resize(std::get<2>(before));
      return false;
    }
    children_ = std::move(layer);
    return true;
  }

  int sum_of(const std::vector<int>& group, const std::vector<int>& rows) {
    if (group.size() == 1) return group[0];
    nodes_.push_back({node(parent_).first_step, 0, static_cast<int>(rows.size()),
                      static_cast<int>(members_.size()), static_cast<int>(group.size()), -1,
                      new_rows()});
    members_.insert(members_.end(), group.begin(), group.end());
    rows_.insert(rows_.end(), rows.begin(), rows.end());
    return tree_->count + static_cast<int>(nodes_.size()) - 1;
  }

  const LinkedTree* tree_;
  int parent_;
  std::vector<int> children_;
  /// Their `first_child` is a place in `members_`.
  std::vector<LinkedNode> nodes_;
  std::vector<int> members_;
  std::vector<int> rows_;
};

Buffer lengthened(const Buffer& buffer, Index bytes) {
  Buffer longer(Device(), buffer.bytes() + bytes, 1);
  copy_bytes(longer.as(), Device(), buffer.as(), Device(), buffer.bytes());
  return longer;
}

}  // namespace

void add_summing_nodes(LinkedTree& tree) {
  const cpu::Chunks chunks({tree.count});
  std::vector<std::vector<int>> crowded(chunks.count());
  chunks.visit([&](Index chunk, Index begin, Index end) {
    for (auto i = static_cast<int>(begin); i < end; ++i) {
      if (tree.nodes.as<LinkedNode>()[i].children > crowd_of_children) crowded[chunk].push_back(i);
    }
  });
  std::vector<SummingLayers> crowds;
  for (const std::vector<int>& some : crowded) {
    for (const int node : some) crowds.emplace_back(tree, node);
  }
  parallel_for(std::ssize(crowds), [&](Index i) { crowds[i].plan(); });
  Index nodes = 0;
  Index rows = 0;
  for (const SummingLayers& crowd : crowds) {
    nodes += crowd.new_nodes();
    rows += crowd.new_rows();
  }
  if (nodes == 0) return;

  LinkedTree grown = tree;
  grown.nodes = lengthened(tree.nodes, nodes * Index{sizeof(LinkedNode)});
  grown.rows = lengthened(tree.rows, rows * Index{sizeof(int)});
  Index next_row = tree.rows.bytes() / Index{sizeof(int)};
  for (const SummingLayers& crowd : crowds) {
    crowd.write(grown, grown.count, next_row);
    grown.count += static_cast<int>(crowd.new_nodes());
    next_row += crowd.new_rows();
  }
  tree = std::move(grown);
}

}  // namespace sparsa::detail
