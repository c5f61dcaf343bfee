// Assembly trees, against elimination by brute force.
#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "direct/ordering/compression.hpp"
#include "direct/symbolic/linked_tree.hpp"
#include "direct/symbolic/order_choice.hpp"
#include "sparse/sparse_data.hpp"
#include "support/models.hpp"
#include "support/support.hpp"
#include "support/thread_count.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

namespace {

PatternPtr pattern_of_model(const Model& model, Device device = {}) {
  return matrix_of(model.csr(Dtype::float64, device)).pattern;
}

/// For each step, the later steps in its column of the factor.
std::vector<std::vector<int>> eliminate_by_hand(const Model& model, const std::vector<int>& order) {
  std::vector<int> steps(order.size());
  for (int step = 0; step < model.rows; ++step) steps[order[step]] = step;
  std::vector<std::vector<int>> columns(order.size());
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    const auto [low, high] = std::minmax(steps[model.row_indices[k]], steps[model.col_indices[k]]);
    if (low != high) columns[low].push_back(high);
  }
  for (std::vector<int>& column : columns) {
    std::ranges::sort(column);
    column.erase(std::ranges::unique(column).begin(), column.end());
    if (column.empty()) continue;
    columns[column[0]].insert(columns[column[0]].end(), column.begin() + 1, column.end());
  }
  return columns;
}

Index entries_by_hand(const Model& model, const std::vector<int>& order) {
  Index entries = 0;
  for (const auto& column : eliminate_by_hand(model, order)) entries += std::ssize(column) + 1;
  return entries;
}

std::vector<int> update_rows(const AssemblyTree& tree, const Supernode& node) {
  const int* rows = tree.rows.as<int>() + node.first_row;
  return {rows, rows + node.updates};
}

/// The first promise of AssemblyTree that is broken, if any.
std::string broken_promise(const Model& model, const AssemblyTree& tree, int kept = 0) {
  const auto n = static_cast<int>(model.rows);
  std::vector<int> all(n);
  std::iota(all.begin(), all.end(), 0);
  if (std::set(tree.order.begin(), tree.order.end()) != std::set(all.begin(), all.end())) {
    return "the order is a permutation";
  }
  if (!std::equal(all.end() - kept, all.end(), tree.order.end() - kept))
    return "kept rows are last";
  if (tree.levels.front() != 0 || tree.levels.back() != std::ssize(tree.nodes)) return "levels";
  const auto depth = [&](int i) { return std::ranges::upper_bound(tree.levels, i); };
  const auto columns = eliminate_by_hand(model, tree.order);
  std::vector<int> owners(n - kept);
  Index entries = 0;
  double flops = 0;
  int children = 0;
  for (int i = 0; i < std::ssize(tree.nodes); ++i) {
    const Supernode& node = tree.nodes[i];
    const int end = node.first_step + node.pivots;
    std::set<int> reached;
    for (int step = node.first_step; step < end; ++step) {
      ++owners.at(step);
      reached.insert(columns[step].begin(), columns[step].end());
      const int length = end - step + node.updates;
      entries += length;
      flops += double(length) * length;
    }
    for (int c = node.first_child; c < node.first_child + node.children; ++c, ++children) {
      const Supernode& child = tree.nodes.at(c);
      if (child.parent != i || depth(c) != depth(i) + 1)
        return "children are together, a level down";
      if (child.first_step + child.pivots > node.first_step) return "children come first";
      const std::vector<int> rows = update_rows(tree, child);
      if (rows.empty() || rows[0] < node.first_step) return "a child's rows are its parent's";
      reached.insert(rows.begin(), rows.end());
    }
    std::vector<int> expected(reached.lower_bound(end), reached.end());
    if (kept > 0 && i == 0) {
      if (node.pivots != 0) return "the first root has no pivots";
      expected.assign(all.end() - kept, all.end());
    } else if (node.parent < 0 && node.updates > 0) {
      return "roots have no updates";
    }
    if (update_rows(tree, node) != expected) return "update rows are those reached";
  }
  if (n > 0 && children != std::ssize(tree.nodes) - tree.levels[1]) return "each has a parent";
  if (std::ranges::count(owners, 1) != n - kept) return "each step has one node";
  return entries == tree.entries && flops == tree.flops ? "" : "the counts";
}

/// Each row becomes `size` indistinguishable ones.
Model in_blocks(const Model& model, Index size) {
  Model blocks{model.rows * size, model.cols * size};
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    for (Index i = 0; i < size * size; ++i) {
      blocks.add(model.row_indices[k] * size + i / size, model.col_indices[k] * size + i % size, 1);
    }
  }
  return blocks;
}

Model with_dense_rows(Model model, Index count) {
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < model.cols; j += 1 + i % 2) model.add(i * 7, j, 1);
  }
  return model;
}

std::vector<int> shuffled_rows(Index n, std::mt19937& random) {
  std::vector<int> rows(n);
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::shuffle(rows, random);
  return rows;
}

/// Of a grid whose lines have m points: strips are the domains, and each line between two follows
/// them both.
EliminationOrder strips_of_grid(int m, int lines, int width) {
  EliminationOrder order;
  const auto add_line = [&](int line) {
    for (int i = 0; i < m; ++i) order.vertices.push_back(line * m + i);
  };
  for (int first = 0; first < lines; first += width + 1) {
    const auto begin = static_cast<int>(order.vertices.size());
    const int end = std::min(lines, first + width);
    for (int i = 0; i < m; ++i) {
      for (int line = first; line < end; ++line) order.vertices.push_back(line * m + i);
    }
    order.domains.push_back({begin, static_cast<int>(order.vertices.size())});
    if (first > 0) add_line(first - 1);
    if (end == lines - 1) add_line(end);
  }
  return order;
}

}  // namespace

TEST_CASE("an assembly tree holds the fill of its order, under any hints") {
  on_each_device([](Device device) {
    for (unsigned seed = 0; seed < 96; ++seed) {
      CAPTURE(seed);
      std::mt19937 random(seed);
      const Index size = 1 + random() % 60;
      Model model = random_matrix(size, size, size * (seed % 4), Dtype::float64, seed);
      if (seed % 3 == 0) model = in_blocks(model, 3);
      const auto n = static_cast<int>(model.rows);
      const std::vector<int> permutation = shuffled_rows(n, random);
      const std::vector<int> pairs = shuffled_rows(n, random);
      OrderingHints hints;
      if (random() % 3 == 0) hints.kept = static_cast<int>(random() % (n + 1));
      if (random() % 3 == 0) hints.permutation = permutation;
      std::vector<int> partners(n);
      std::iota(partners.begin(), partners.end(), 0);
      for (int i = 0; i + 1 < n && seed % 2 == 1; i += 3) {
        if (std::max(pairs[i], pairs[i + 1]) >= n - hints.kept) continue;
        std::swap(partners[pairs[i]], partners[pairs[i + 1]]);
      }
      std::vector<char> weak(n);
      for (char& flag : weak) flag = char{seed % 5 > 0 && random() % 2 == 0};
      hints.partners = partners;
      hints.weak = weak;

      const AssemblyTree tree = analyse_pattern(pattern_of_model(model, device), hints);
      // Partners reach what either reaches.
      for (std::size_t k = 0, count = model.values.size(); k < count; ++k) {
        model.add(partners[model.row_indices[k]], partners[model.col_indices[k]], 1);
        model.add(model.row_indices[k], partners[model.col_indices[k]], 1);
        model.add(partners[model.row_indices[k]], model.col_indices[k], 1);
      }
      REQUIRE(broken_promise(model, tree, hints.kept) == "");
      bool arranged = true;
      for (const Supernode& node : tree.nodes) {
        const auto rows = std::span(tree.order).subspan(node.first_step, node.pivots);
        int last_class = 0;
        for (std::size_t i = 0; i < rows.size(); ++i) {
          const int other = partners[rows[i]];
          const bool weak_pair = other != rows[i] && weak[other] != 0 && weak[rows[i]] != 0;
          const int own_class = weak_pair ? 0 : 1 + weak[rows[i]];
          arranged = arranged && std::exchange(last_class, own_class) <= own_class &&
                     std::ranges::count(rows, other) == 1 && (!weak_pair || rows[i ^ 1] == other);
        }
      }
      CHECK(arranged);
    }
    CHECK(analyse_pattern(pattern_of_model({0, 0}, device)).nodes.empty());
  });
}

TEST_CASE("indistinguishable rows become one vertex, and dense rows are ordered last") {
  on_each_device([](Device device) {
    for (const Index size : {2, 5}) {
      const CompressedGraph blocks =
          compress_pattern(pattern_of_model(in_blocks(poisson(9), size), device), {}, 0, true);
      CHECK(blocks.graph.size() == 81);
      CHECK(blocks.graph.edges->nnz == 4 * 9 * 8);
      CHECK(fetch(blocks.graph.weights.as<int>(), device, 81) == std::vector<int>(81, int(size)));
    }
    const Model model = with_dense_rows(poisson(30), 2);
    const PatternPtr pattern = pattern_of_model(model, device);
    const SparseCore core = sparse_core(compress_pattern(pattern, {}, 0, true).graph, 0);
    CHECK(core.graph.size() == 898);
    const AssemblyTree tree = analyse_pattern(pattern);
    CHECK(broken_promise(model, tree) == "");
    CHECK(std::set(tree.order.end() - 2, tree.order.end()) == std::set{0, 7});
  });
}

TEST_CASE("a given order keeps its fill") {
  const Model model = poisson(20);
  std::mt19937 random(1);
  const std::vector<int> permutation = shuffled_rows(model.rows, random);
  OrderingHints hints;
  hints.permutation = permutation;
  const AssemblyTree tree = analyse_pattern(pattern_of_model(model), hints);
  CHECK(entries_by_hand(model, tree.order) == entries_by_hand(model, permutation));
}

TEST_CASE("domains are analysed apart, with one result for any number of threads") {
  constexpr int m = 5;
  constexpr int lines = 1200;
  for (const Index size : {1, 2}) {
    const Model model = in_blocks(banded(m * lines, m * lines, {0, 1, m}, {1, 1, 1}), size);
    const CompressedGraph compressed = compress_pattern(pattern_of_model(model), {}, 0, true);
    const EliminationOrder order = strips_of_grid(m, lines, 6);
    std::vector<int> rows;
    for (const int vertex : order.vertices) {
      for (int k = 0; k < size; ++k) rows.push_back(static_cast<int>(vertex * size + k));
    }
    std::vector<std::vector<int>> orders;
    for (const int threads : {1, 3}) {
      const ThreadCount scope(threads);
      const EliminationTree elimination =
          count_elimination(apply_order(compressed.graph, size > 1, order, 0));
      REQUIRE(elimination.graph.domains() > 2);
      const LinkedTree linked =
          link_supernodes(elimination, relaxation_for(elimination, Processor::cpu));
      AssemblyTree tree = sort_by_depth(linked);
      tree.order.resize(model.rows);
      for (int i = 0; i < model.rows; ++i) {
        tree.order[linked.steps.as<int>()[i / size] + i % size] =
            static_cast<int>(elimination.graph.originals.as<int>()[i / size] * size + i % size);
      }
      orders.push_back(tree.order);
      if (threads == 1) continue;
      CHECK(elimination.cost.entries == entries_by_hand(model, rows));
      CHECK(broken_promise(model, tree) == "");
    }
    CHECK(orders[0] == orders[1]);
  }
}

TEST_CASE("a chain gets nodes of several pivots, and for a GPU a shallow tree") {
  const Model model = tridiagonal(4000);
  for (const Processor target : {Processor::cpu, Processor::gpu}) {
    const AssemblyTree tree = analyse_pattern(pattern_of_model(model), {}, target);
    CHECK(broken_promise(model, tree) == "");
    CHECK(tree.nodes.size() * 8 <= 4000);
    if (target == Processor::gpu) CHECK(tree.levels.size() < 20);
  }
}

TEST_CASE("dense and kept rows join the domains of a dissection") {
  constexpr Index n = 44000;
  const Model model = with_dense_rows(banded(n, n, {0, 1, 3}, {1, 1, 1}), 1);
  OrderingHints hints;
  hints.kept = 5;
  on_each_device([&](Device device) {
    const AssemblyTree tree =
        analyse_pattern(pattern_of_model(model, device), hints, Processor::gpu);
    CHECK(broken_promise(model, tree, hints.kept) == "");
    CHECK(tree.levels.size() < 40);
  });
}

TEST_CASE("for a GPU, a crowd of small children is summed in layers") {
  const Model model = with_dense_rows(identity(6000), 12);
  const AssemblyTree tree = analyse_pattern(pattern_of_model(model), {}, Processor::gpu);
  CHECK(broken_promise(model, tree) == "");
  CHECK(std::ranges::max(tree.nodes, {}, &Supernode::children).children <= 96);
  CHECK(std::ranges::count(tree.nodes, 0, &Supernode::pivots) > 100);
}

TEST_CASE("a mesh in space is dissected, and padded little") {
  constexpr Index m = 36;
  const Model model = banded(m * m * m, m * m * m, {0, 1, m, m * m}, {1, 1, 1, 1});
  on_each_device([&](Device device) {
    const PatternPtr pattern = pattern_of_model(model, device);
    const EliminationTree elimination =
        choose_order(compress_pattern(pattern, {}, 0, true), 0, Processor::gpu);
    CHECK(elimination.graph.domains() >= 8);
    const LinkedTree linked =
        link_supernodes(elimination, relaxation_for(elimination, Processor::gpu));
    CHECK(linked.cost.entries >= elimination.cost.entries);
    CHECK(linked.cost.entries < elimination.cost.entries * 11 / 10);
    CHECK(linked.count < model.rows / 6);
  });
}

TEST_CASE("a factor that is nearly dense is counted in little memory") {
  const Model model = random_matrix(20000, 20000, 100000, Dtype::float64, 1);
  std::vector<int> natural(model.rows);
  std::iota(natural.begin(), natural.end(), 0);
  OrderingHints hints;
  hints.permutation = natural;
  const AssemblyTree tree = analyse_pattern(pattern_of_model(model), hints);
  CHECK(tree.entries > 50000000);
  CHECK(tree.rows.bytes() < tree.entries / 10);
}
