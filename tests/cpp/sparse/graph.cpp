#include "cpp/algebra_support.hpp"

TEST_SUITE_BEGIN("graph");

namespace {

/// By a depth-first search from each vertex in turn.
Components searched_components(const Model& graph) {
  std::vector<Indices> neighbours(graph.rows);
  for (std::size_t k = 0; k < graph.values.size(); ++k) {
    neighbours[graph.row_indices[k]].push_back(graph.col_indices[k]);
    neighbours[graph.col_indices[k]].push_back(graph.row_indices[k]);
  }
  Components found{0, Indices(graph.rows, -1)};
  for (Index start = 0; start < graph.rows; ++start) {
    if (found.labels[start] >= 0) continue;
    for (Indices stack = {start}; !stack.empty();) {
      const Index v = stack.back();
      stack.pop_back();
      if (std::exchange(found.labels[v], found.count) >= 0) continue;
      stack.insert(stack.end(), neighbours[v].begin(), neighbours[v].end());
    }
    ++found.count;
  }
  return found;
}

/// Each vertex of `order` points at the next, except at every `piece`-th. The entries are zeros.
Model paths(const Indices& order, Index piece) {
  Model graph{std::ssize(order), std::ssize(order)};
  for (Index k = 1; k < graph.rows; ++k) {
    if (k % piece != 0) graph.add(order[k - 1], order[k], 0);
  }
  return graph;
}

Index bandwidth(const Csr& a) {
  const Model entries = model_of(a);
  Index widest = 0;
  for (std::size_t k = 0; k < entries.values.size(); ++k) {
    widest = std::max(widest, std::abs(entries.row_indices[k] - entries.col_indices[k]));
  }
  return widest;
}

/// `permute` also checks that the order holds each vertex once.
Index bandwidth_after_ordering(const Csr& a) {
  const Indices order = reverse_cuthill_mckee(a);
  CHECK(order == reverse_cuthill_mckee(a.to("cpu")));
  return bandwidth(permute(a, order, order));
}

}  // namespace

TEST_CASE("components agree with a depth-first search") {
  constexpr Index n = 100'000;
  Model star{n, n};
  for (Index v = 1; v < n; ++v) star.add(n - 1, v, 1);
  std::vector<Model> graphs = {Model{0, 0},
                               Model{1, 1},
                               Model{5, 5},
                               poisson(12),
                               star,
                               paths(sequence(n), n),
                               paths(shuffled(n, 1), n),
                               paths(shuffled(5000, 2), 700)};
  for (const Index edges : {300, 1000, 1500, 6000}) {
    graphs.push_back(random_matrix(2000, 2000, edges, Dtype::float64, 3));
  }
  for (const Model& graph : graphs) {
    INFO(graph.rows, " vertices and ", graph.values.size(), " edges");
    const Components expected = searched_components(graph);
    on_each_device([&](Device device) {
      const Components found = connected_components(graph.csr(Dtype::float32, device));
      CHECK(found.count == expected.count);
      CHECK(found.labels == expected.labels);
    });
  }
}

TEST_CASE("reverse Cuthill-McKee recovers the band of shuffled paths and grids") {
  on_each_device([](Device device) {
    // The paths are stored in one direction only.
    for (const Index piece : {3000, 170}) {
      const Csr a = paths(shuffled(3000, 4), piece).csr(Dtype::complex64, device);
      CHECK(bandwidth_after_ordering(a) == 1);
    }
    const Indices mixed = shuffled(900, 5);
    const Csr grid = permute(poisson(30).csr(Dtype::float64, device), mixed, mixed);
    CHECK(bandwidth(grid) > 800);
    CHECK(bandwidth_after_ordering(grid) == 30);
    for (const Index n : {0, 1, 6}) {
      CHECK(bandwidth_after_ordering(Model{n, n}.csr(Dtype::float64, device)) == 0);
    }
  });
}

TEST_CASE("the order is reversed, and takes neighbours by degree") {
  on_each_device([](Device device) {
    // From the far end 4 the search meets 3 and 0, then 2 before 1, which has one more neighbour.
    // A stored diagonal entry adds no degree.
    Model graph{7, 7, {0, 0, 0, 3, 1, 5, 2}, {1, 2, 3, 4, 5, 6, 2}, Values(7, 1)};
    CHECK(reverse_cuthill_mckee(graph.csr(Dtype::float64, device)) == Indices{6, 5, 1, 2, 0, 3, 4});
  });
}

TEST_CASE("a graph must be square") {
  const Csr a = Model{2, 3}.csr();
  CHECK_ERROR(ValueError, connected_components(a), "square", "2 x 3");
  CHECK_ERROR(ValueError, reverse_cuthill_mckee(a), "square", "2 x 3");
}

TEST_SUITE_END();
