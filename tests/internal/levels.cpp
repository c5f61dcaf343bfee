// The schedule of a triangular solve.
#include "device/loop.hpp"
#include "sparse/sparse_data.hpp"
#include "sparse/trsv/plan.hpp"
#include "support/reference.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

namespace {

int launches(const Levels& levels, int columns) {
  int count = 0;
  levels.for_each_launch(
      columns, [&](int) { ++count; }, [&](int, int) { ++count; });
  return count;
}

/// A chain of 10 rows, 5,000 rows that need its last, and a chain of 10 that needs their last.
Model dumbbell() {
  Model model{5020, 5020};
  for (Index row = 0; row < model.rows; ++row) {
    model.add(row, row, 2);
    if (row > 0) model.add(row, row >= 10 && row < 5010 ? 9 : row - 1, -1);
  }
  return model;
}

}  // namespace

TEST_CASE("runs of narrow levels share a launch") {
  on_each_device([](Device device) {
    const Csr chain = tridiagonal(100000).csr(Dtype::float64, device);
    for (const bool lower : {true, false}) {
      const Levels levels(*matrix_of(chain).pattern, lower);
      CHECK(levels.count() == 100000);
      CHECK(launches(levels, 1) == 1);
      CHECK(launches(levels, 5000) == 1);
    }
    const Levels levels(*matrix_of(dumbbell().csr(Dtype::float64, device)).pattern, true);
    CHECK(levels.count() == 21);
    CHECK(launches(levels, 1) == 3);
  });
}

TEST_CASE("a level's threads cover each cell with lanes that share a warp") {
  for (const int lane_bits : {0, 2, 5}) {
    const int lanes = 1 << lane_bits;
    for (int thread = 0; thread < 7 * 3 * lanes; ++thread) {
      const kernels::Cell at = kernels::cell_of(thread, {100, lane_bits}, 8, 3, 11);
      CHECK(((at.row - 100) * 3 + at.column - 8) * lanes + at.lane == thread);
      unsigned mask = 0;
      for (int lane = 0; lane < lanes; ++lane) mask |= 1U << (thread - at.lane + lane) % 32;
      CHECK(at.mask == mask);
    }
  }
}

TEST_CASE("a triangular solve can be recorded, and then follows a refresh") {
  on_each_device([](Device device) {
    const Model model = dumbbell();
    const Matrix a = matrix_of(model.csr(Dtype::float64, device));
    TriangularPlan plan(a, std::make_shared<const Levels>(*a.pattern, true), false);
    const Values solution = random_values(model.rows, Dtype::float64, 1);
    const Vector b = make_vector(Reference(model).times(solution), Dtype::float64, device);
    Vector x(model.rows, Dtype::float64, device);
    const detail::Buffer running = detail::Buffer::of<int>(device, 1).fill(1);
    const Matrix halved = matrix_of(model.scaled(0.5).csr(Dtype::float64, device));

    const Index allocations = memory_use(device).allocations;
    Loop loop(
        device, running.as<int>(), [&] { plan.solve(b, x); }, 1);
    loop.run(1, true);
    CHECK(memory_use(device).allocations == allocations);
    CHECK_CLOSE(x, solution);
    plan.refresh(halved);
    loop.run(1, true);
    CHECK_CLOSE(x, reference::combine(1, solution, 1, solution));
  });
}
