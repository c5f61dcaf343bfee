// Minimum degree and nested dissection on the host. Fill is counted by Eigen, and compared with
// that of its AMD or with a closed form.
#include <Eigen/SparseCholesky>
#include <algorithm>
#include <numeric>
#include <random>

#include "core/poll.hpp"
#include "direct/ordering/host/band_cut.hpp"
#include "direct/ordering/host/dissection.hpp"
#include "direct/ordering/host/long_tasks.hpp"
#include "direct/ordering/host/minimum_degree.hpp"
#include "support/support.hpp"
#include "support/thread_count.hpp"

using namespace sparsa;
using namespace sparsa::detail;

TEST_SUITE_BEGIN("host orderings");

namespace host_orderings {
namespace {

struct Sketch {
  explicit Sketch(int size) : lists(size), weights(size, 1) {}

  int size() const { return static_cast<int>(lists.size()); }
  void join(int u, int v) {
    if (u == v) return;
    lists[u].push_back(v);
    lists[v].push_back(u);
  }

  Graph graph() const {
    std::vector<Index> offsets{0};
    std::vector<int> columns;
    for (std::vector<int> list : lists) {
      std::ranges::sort(list);
      std::ranges::unique_copy(list, std::back_inserter(columns));
      offsets.push_back(std::ssize(columns));
    }
    const auto copy = []<class T>(const std::vector<T>& from) {
      detail::Buffer to = detail::Buffer::of<T>(Device(), std::ssize(from));
      std::ranges::copy(from, to.as<T>());
      return to;
    };
    auto edges = std::make_shared<Pattern>();
    edges->rows = edges->cols = size();
    edges->nnz = offsets.back();
    edges->offsets = copy(offsets);
    edges->columns = copy(columns);
    return {edges, copy(weights)};
  }

  std::vector<std::vector<int>> lists;
  std::vector<int> weights;
};

Sketch grid(int x, int y, int z = 1) {
  Sketch sketch(x * y * z);
  for (int v = 0; v < sketch.size(); ++v) {
    if (v % x > 0) sketch.join(v, v - 1);
    if (v / x % y > 0) sketch.join(v, v - x);
    if (v >= x * y) sketch.join(v, v - x * y);
  }
  return sketch;
}

/// Points in a cube, in no order, each joined to those nearby.
Sketch cloud(int size, double radius) {
  std::mt19937 random(1);
  Eigen::Matrix3Xd points(3, size);
  for (double& x : points.reshaped()) x = static_cast<double>(random()) * 0x1p-32;
  Sketch sketch(size);
  for (int v = 0; v < size; ++v) {
    for (int u = 0; u < v; ++u) {
      if ((points.col(u) - points.col(v)).squaredNorm() < radius * radius) sketch.join(u, v);
    }
  }
  return sketch;
}

/// Each vertex is joined to as many earlier ones, which `pick` chooses.
template <class Pick>
Sketch grown(int size, int edges, const Pick& pick) {
  Sketch sketch(size);
  for (int v = 1; v < size; ++v) {
    for (int k = 0; k < edges; ++k) sketch.join(v, pick(v));
  }
  return sketch;
}

/// The entries below the diagonal of the Cholesky factor.
Index factor_entries(const Sketch& sketch, const std::vector<int>& order) {
  std::vector<int> step(order.size());
  for (int i = 0; i < sketch.size(); ++i) step[order[i]] = i;
  std::vector<Eigen::Triplet<double>> entries;
  for (int v = 0; v < sketch.size(); ++v) {
    entries.emplace_back(v, v, sketch.size());
    for (const int u : sketch.lists[v]) entries.emplace_back(step[u], step[v], 0.01);
  }
  Eigen::SparseMatrix<double> matrix(sketch.size(), sketch.size());
  matrix.setFromTriplets(entries.begin(), entries.end());
  const Eigen::SimplicialLDLT<decltype(matrix), Eigen::Lower, Eigen::NaturalOrdering<int>> factors(
      matrix);
  return factors.matrixL().nestedExpression().nonZeros();
}

std::vector<int> eigens_order(const Sketch& sketch) {
  std::vector<Eigen::Triplet<double>> entries;
  for (int v = 0; v < sketch.size(); ++v) {
    entries.emplace_back(v, v, 1);
    for (const int u : sketch.lists[v]) entries.emplace_back(u, v, 1);
  }
  Eigen::SparseMatrix<double> matrix(sketch.size(), sketch.size());
  matrix.setFromTriplets(entries.begin(), entries.end());
  Eigen::PermutationMatrix<Eigen::Dynamic> order;
  Eigen::AMDOrdering<int>()(matrix, order);
  return {order.indices().begin(), order.indices().end()};
}

void check_order(const Sketch& sketch, const EliminationOrder& order) {
  std::vector<int> all(sketch.size()), sorted = order.vertices;
  std::iota(all.begin(), all.end(), 0);
  std::ranges::sort(sorted);
  REQUIRE(sorted == all);

  std::vector<int> step(sketch.size()), domain(sketch.size(), -1);
  for (int i = 0; i < sketch.size(); ++i) step[order.vertices[i]] = i;
  int end = 0;
  for (const StepRange range : order.domains) {
    REQUIRE((end <= range.begin && range.begin < range.end && range.end <= sketch.size()));
    for (int i = range.begin; i < range.end; ++i) domain[order.vertices[i]] = range.begin;
    end = range.end;
  }
  int leaks = 0;
  for (int v = 0; v < sketch.size(); ++v) {
    for (const int u : sketch.lists[v]) {
      leaks += domain[v] >= 0 && domain[u] != domain[v] && (domain[u] >= 0 || step[u] < step[v]);
    }
  }
  CHECK(leaks == 0);
}

void check_both(const Sketch& sketch) {
  const Graph graph = sketch.graph();
  check_order(sketch, minimum_degree(graph));
  check_order(sketch, dissect_on_host(graph));
}

TEST_CASE("graphs of odd shapes are ordered") {
  int turn = 0;
  for (const int size : {0, 1, 2, 3, 30000}) {
    CAPTURE(size);
    check_both(Sketch(size));
    check_both(grid(size, 1));
    check_both(grown(size, 1, [](int) { return 0; }));
    check_both(grown(size, 1, [](int v) { return v - v % 3; }));
    check_both(grown(size, 1, [](int v) { return v % 700 == 0 ? v : v - 1; }));
    check_both(grown(size, 5, [&](int v) { return ++turn % std::min(v, 5); }));
  }
  check_both(cloud(500, 2));
}

TEST_CASE("random graphs with hubs and uneven weights are ordered") {
  std::mt19937 random(2);
  for (int trial = 0; trial < 60; ++trial) {
    CAPTURE(trial);
    const auto size = static_cast<int>(1 + random() % 1500);
    Sketch sketch = grown(size, 1 + trial % 4, [&](int v) {
      const auto any = static_cast<int>(random() % (v + 1));
      return trial % 3 == 0 ? any : trial % 3 == 1 ? any >> random() % 8 : v - any % 20;
    });
    if (trial % 5 < 2) {
      for (int& weight : sketch.weights) weight = 1 << random() % (trial % 5 == 0 ? 3 : 19);
    }
    check_both(sketch);
  }
}

TEST_CASE("minimum degree fills nothing in a tree") {
  std::mt19937 random(3);
  const Sketch tree = grown(3000, 1, [&](int v) { return static_cast<int>(random() % v); });
  CHECK(factor_entries(tree, minimum_degree(tree.graph()).vertices) == tree.size() - 1);
}

TEST_CASE("minimum degree counts weights and the halo") {
  // In a ring of four, the first step joins its neighbours: the two light ones are cheaper.
  for (const int light : {0, 1}) {
    Sketch ring = grid(4, 1);
    ring.join(0, 3);
    ring.weights[1 - light] = ring.weights[3 - light] = 10;
    CHECK(minimum_degree(ring.graph()).vertices[0] % 2 != light);
  }
  // A path whose end is tied to a halo fills nothing only if it is eaten from the other end.
  for (const int tied : {0, 4}) {
    Sketch path = grid(5, 1);
    path.lists.resize(6);
    path.weights.push_back(1);
    path.join(tied, 5);
    std::vector<int> order(5);
    minimum_degree(host_view(path.graph()), 5, order.data());
    CHECK(order == (tied == 0 ? std::vector{4, 3, 2, 1, 0} : std::vector{0, 1, 2, 3, 4}));
  }
}

TEST_CASE("both orders fill less than Eigen's AMD") {
  const std::pair<Sketch, double> cases[] = {
      {grid(120, 120), 0.9}, {grid(18, 18, 18), 0.8}, {cloud(5000, 0.09), 0.85}};
  for (const auto& [sketch, share] : cases) {
    const auto amd = static_cast<double>(factor_entries(sketch, eigens_order(sketch)));
    CHECK(factor_entries(sketch, minimum_degree(sketch.graph()).vertices) < amd);
    CHECK(factor_entries(sketch, dissect_on_host(sketch.graph()).vertices) < share * amd);
  }
}

TEST_CASE("a band's cut is the lightest in it") {
  // Any cut across the strip has a vertex of each row, and the lightest of each lie on a zigzag.
  constexpr int length = 60, width = 12;
  Sketch strip = grid(length, width);
  std::ranges::fill(strip.weights, 5);
  std::vector<int> zigzag;
  for (int row = 0; row < width; ++row) zigzag.push_back(row * length + 28 + row % 2);
  for (const int v : zigzag) strip.weights[v] = 2 + v / length % 3;
  const Graph graph = strip.graph();
  HostSeparator separator(host_view(graph), [](int v) {
    return v % length == 30 ? HostSeparator::between : int(v % length > 30);
  });
  CHECK(cut_band(host_view(graph), separator));
  CHECK(separator.members == zigzag);
}

TEST_CASE("a dissection is the same on any number of threads, and has domains for them") {
  Sketch mesh = grid(300, 400);
  std::mt19937 random(4);
  for (int v = 301; v < mesh.size(); ++v) {
    if (v % 300 > 0 && random() % 2 == 0) mesh.join(v, v - 301);
  }
  const Graph graph = mesh.graph();
  const auto on_threads = [&](int count) {
    const support::ThreadCount threads(count);
    return dissect_on_host(graph);
  };
  const EliminationOrder order = on_threads(1);
  check_order(mesh, order);
  CHECK(order.domains.size() >= 100);
  CHECK(order.domains.size() <= 300);
  CHECK(on_threads(3).vertices == order.vertices);
}

struct Interrupted {};

/// Throws at its n-th poll.
struct Impatient : Supervisor {
  explicit Impatient(int polls) : left(polls), outer(exchange_supervisor(this)) {
    attend = [](Supervisor& self) {
      if (--static_cast<Impatient&>(self).left == 0) throw Interrupted();
    };
  }
  ~Impatient() { exchange_supervisor(outer); }

  int left;
  Supervisor* outer;
};

TEST_CASE("both orders can be interrupted") {
  const Graph graph = grid(100, 100).graph();
  for (const int polls : {1, 4, 8}) {
    const Impatient supervisor(polls);
    CHECK_THROWS_AS(minimum_degree(graph), Interrupted);
  }
  for (const int polls : {1, 16, 64}) {
    const Impatient supervisor(polls);
    CHECK_THROWS_AS(dissect_on_host(graph), Interrupted);
  }
}

TEST_CASE("an interruption ends long tasks on all threads") {
  const support::ThreadCount threads(3);
  for (const bool caller_is_idle : {false, true}) {
    const Impatient supervisor(200);
    std::atomic<bool> begun = false;
    const auto task = [&](Index i) {
      // The caller leaves the endless tasks to the others, if there are any.
      const bool leaves = caller_is_idle && thread_number() == 0 && i < 2;
      if (!leaves) begun = true;
      while (!(leaves && begun)) {
        poll();
        std::this_thread::sleep_for(std::chrono::microseconds(10));
      }
    };
    CHECK_THROWS_AS(run_long_tasks(3, task), Interrupted);
  }
}

}  // namespace
}  // namespace host_orderings

TEST_SUITE_END();
