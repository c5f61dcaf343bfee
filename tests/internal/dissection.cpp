// Nested dissection in portable kernels.
#include "direct/ordering/device/dissection.hpp"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <numeric>
#include <random>

#include "comm/halo.hpp"
#include "support/support.hpp"
#include "support/thread_count.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

namespace {
namespace dissected {

struct Net {
  std::vector<std::vector<int>> lists;
  std::vector<int> weights;

  explicit Net(int size) : lists(size), weights(size, 1) {}
  int size() const { return static_cast<int>(lists.size()); }
  void join(int u, int v) {
    if (u == v) return;
    lists[u].push_back(v);
    lists[v].push_back(u);
  }

  EliminationOrder order(Device device) const {
    std::vector<Index> offsets{0};
    std::vector<int> columns;
    for (std::vector<int> list : lists) {
      std::ranges::sort(list);
      std::ranges::unique_copy(list, std::back_inserter(columns));
      offsets.push_back(std::ssize(columns));
    }
    return dissect_on_device({make_pattern(size(), size(), offsets.back(), upload(offsets, device),
                                           upload(columns, device)),
                              upload(weights, device)});
  }
};

std::vector<int> sequence(int size) {
  std::vector<int> numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::vector<int> steps_of(const std::vector<int>& vertices) {
  std::vector<int> steps(vertices.size());
  for (int step = 0; step < std::ssize(vertices); ++step) steps[vertices[step]] = step;
  return steps;
}

Net shuffled(const Net& net) {
  std::vector<int> names = sequence(net.size());
  std::ranges::shuffle(names, std::mt19937(1));
  Net result(net.size());
  for (int v = 0; v < net.size(); ++v) {
    for (const int u : net.lists[v]) result.lists[names[v]].push_back(names[u]);
  }
  return result;
}

/// With `corners`, the vertices of each cell are all joined.
Net lattice(int nx, int ny, int nz, bool corners = false, int copies = 1) {
  Net net(nx * ny * nz * copies);
  for (int v = 0; v < net.size(); ++v) {
    for (int k = 0; k < 27; ++k) {
      const int dx = k % 3 - 1, dy = k / 3 % 3 - 1, dz = k / 9 - 1;
      const int x = v % nx + dx, y = v / nx % ny + dy, z = v / nx / ny % nz + dz;
      if (x < 0 || x == nx || y < 0 || y == ny || z < 0 || z == nz) continue;
      if (corners || dx * dx + dy * dy + dz * dz == 1) net.join(v, v + dx + nx * (dy + ny * dz));
    }
  }
  return net;
}

/// Each vertex is joined to `links` earlier ones, which are chosen in proportion to their degrees.
Net power_law(int size, int links) {
  Net net(size);
  std::mt19937 random(2);
  std::vector<int> ends{0};
  for (int v = 1; v < size; ++v) {
    for (int link = 0; link < links; ++link) {
      const int u = ends[random() % ends.size()];
      net.join(u, v);
      ends.insert(ends.end(), {u, v});
    }
  }
  return net;
}

/// The first `hubs` vertices are joined to all.
Net star(int size, int hubs) {
  Net net(size);
  for (int hub = 0; hub < hubs; ++hub) {
    for (int v = hub + 1; v < size; ++v) net.join(hub, v);
  }
  return net;
}

Net with_wild_weights(Net net) {
  std::mt19937 random(3);
  for (int& weight : net.weights) weight = 1 << random() % 12;
  net.weights[net.size() / 3] = 2000000000;
  return net;
}

/// Below the diagonal of L, by walking each row's subtree.
Index entries(const Net& net, const std::vector<int>& vertices) {
  const std::vector<int> steps = steps_of(vertices);
  std::vector<int> parent(net.size(), -1), seen(net.size(), -1);
  Index count = 0;
  for (int row = 0; row < net.size(); ++row) {
    for (const int u : net.lists[vertices[row]]) {
      for (int k = steps[u]; k < row && seen[k] != row; k = parent[k], ++count) {
        seen[k] = row;
        if (parent[k] < 0) parent[k] = row;
      }
    }
  }
  return count;
}

Index entries_by_eigen(const Net& net) {
  std::vector<Eigen::Triplet<double>> triplets;
  for (int v = 0; v < net.size(); ++v) {
    triplets.emplace_back(v, v, 1);
    for (const int u : net.lists[v]) triplets.emplace_back(u, v, 1);
  }
  Eigen::SparseMatrix<double> matrix(net.size(), net.size());
  matrix.setFromTriplets(triplets.begin(), triplets.end());
  Eigen::AMDOrdering<int>::PermutationType order;
  Eigen::AMDOrdering<int>()(matrix, order);
  return entries(net, {order.indices().begin(), order.indices().end()});
}

void check_contract(const Net& net, const EliminationOrder& order) {
  std::vector<int> sorted = order.vertices;
  std::ranges::sort(sorted);
  REQUIRE(sorted == sequence(net.size()));
  CHECK(order.domains.size() <= 256);
  std::vector<int> domain_end(net.size(), -1);
  int last = 0;
  for (const StepRange domain : order.domains) {
    REQUIRE((last <= domain.begin && domain.begin < domain.end && domain.end <= net.size()));
    std::fill(domain_end.begin() + domain.begin, domain_end.begin() + domain.end, domain.end);
    last = domain.end;
  }
  const std::vector<int> steps = steps_of(order.vertices);
  int strays = 0;
  for (int v = 0; v < net.size(); ++v) {
    const int own = domain_end[steps[v]];
    for (const int u : net.lists[v]) {
      const int other = domain_end[steps[u]];
      strays += own >= 0 && other != own && (other >= 0 || steps[u] < own);
    }
  }
  CHECK(strays == 0);
}

struct Case {
  std::string name;
  Net net;
  /// The most entries, as a multiple of those of Eigen's minimum degree.
  double bound;
};

void check_cases(const std::vector<Case>& cases) {
  on_each_device([&](Device device) {
    for (const Case& each : cases) {
      INFO(each.name);
      const EliminationOrder order = each.net.order(device);
      check_contract(each.net, order);
      if (each.net.size() == 0) continue;
      CHECK(entries(each.net, order.vertices) <= each.bound * entries_by_eigen(each.net));
    }
  });
}

TEST_CASE("device dissection halves a small square by one line") {
  on_each_device([](Device device) {
    const Net net = lattice(20, 20, 1, true);
    const EliminationOrder order = net.order(device);
    check_contract(net, order);
    REQUIRE(order.domains.size() == 2);
    CHECK(order.domains[0].begin == 0);
    CHECK(order.domains[1].begin == order.domains[0].end);
    CHECK(order.domains[1].end == 400 - 20);
  });
}

TEST_CASE("device dissection fills meshes less than minimum degree") {
  check_cases({{"square", lattice(130, 130, 1), 0.8},
               {"cube", lattice(22, 22, 22), 0.67},
               {"cube in random order", shuffled(lattice(22, 22, 22)), 0.67},
               {"cube of cells", shuffled(lattice(16, 16, 16, true)), 0.75},
               {"two cubes", shuffled(lattice(18, 18, 18, false, 2)), 0.67},
               {"three cubes of cells", shuffled(lattice(13, 13, 13, true, 3)), 0.75}});
}

TEST_CASE("device dissection orders graphs that are no meshes") {
  check_cases({{"nothing", Net(0), 1},
               {"one vertex", Net(1), 1},
               {"no edges", Net(3000), 1},
               {"one leaf", lattice(16, 16, 1), 1.05},
               {"pairs", shuffled(lattice(2, 1, 1, false, 1500)), 1},
               {"islands", shuffled(lattice(5, 5, 1, false, 2000)), 1.02},
               {"path", shuffled(lattice(20000, 1, 1)), 2.1},
               {"star", star(3000, 1), 1},
               {"five hubs", shuffled(star(2000, 5)), 1.01},
               {"clique", star(300, 300), 1},
               {"tree", power_law(5000, 1), 1.2},
               {"power law", power_law(4000, 2), 1.5},
               {"wild weights", with_wild_weights(lattice(50, 50, 1)), 2.5}});
}

TEST_CASE("device dissection gives one order on every device and for any number of threads") {
  for (const Net& net : {shuffled(lattice(90, 90, 1)), lattice(15, 14, 13, true), star(2000, 5),
                         with_wild_weights(power_law(4000, 3))}) {
    const ThreadCount one(1);
    const std::vector<int> alone = net.order(Device()).vertices;
    const ThreadCount several(3);
    on_each_device([&](Device device) { CHECK(net.order(device).vertices == alone); });
  }
}

}  // namespace dissected
}  // namespace
