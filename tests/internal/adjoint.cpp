// Each preconditioner's adjoint, against the definition: <y, M x> = <M^H y, x>.
#include "solve/adjoint.hpp"

#include "precond/tree/reading.hpp"
#include "precond_support.hpp"
#include "solve/preconditioning.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

namespace {

/// A grid of nodes that have `size` unknowns each. No entry mirrors another, every seventh row has
/// the other sign, the pattern is not symmetric, and row 0 is a Dirichlet row.
Model lopsided(Index m, Index size, Dtype dtype, unsigned seed) {
  Model nodes = poisson(m);
  nodes.add(1, m * m - 1, -0.1);
  Model model{m * m * size, m * m * size};
  const Values noise = random_values(std::ssize(nodes.values) * size * size, dtype, seed);
  for (Index k = 0; k < std::ssize(noise); ++k) {
    const Index entry = k / (size * size);
    const Index row = nodes.row_indices[entry] * size + k / size % size;
    const Index col = nodes.col_indices[entry] * size + k % size;
    const double sign = row == 0 && col != 0 ? 0 : row % 7 == 3 ? -1 : 1;
    const double within = row % size == col % size ? 1 : 0;
    model.add(row, col, sign * nodes.values[entry] * (within + 0.05 * noise[k]));
  }
  return model;
}

}  // namespace

TEST_CASE("a preconditioner's adjoint is exact, and follows a refresh") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const Index size : {1, 2}) {
      const Matrix a = matrix_from(lopsided(25, size, dtype, 1), device, dtype);
      const Matrix next = matrix_from(lopsided(25, size, dtype, 2), device, dtype);
      for (const std::string kind :
           {"jacobi", "block_jacobi", "chebyshev", "ilu", "amg", "direct", "regularised"}) {
        INFO(kind, ", blocks of ", size);
        if (kind == "regularised" && size > 1) continue;
        Preconditioning m(a, ResolvedOptions(a, {.precision = "double", .reuse = "refresh"}),
                          [] {});
        const auto node = std::make_shared<NodeSpec>(read_tree(kind));
        m.select(node);
        const auto check = [&](int columns) {
          const Values x = random_values(a.rows() * columns, dtype, 3);
          const Values y = random_values(a.rows() * columns, dtype, 4);
          const Values mx = applied(*m.get(), a, x, columns);
          const Scalar gap =
              reference::dot(y, mx) - reference::dot(applied(*m.adjoint(), a, y, columns), x);
          CHECK(std::abs(gap) < (support::is_single(dtype) ? 1e-5 : 1e-9) * reference::norm(mx));
        };
        check(1);
        if (kind == "amg") CHECK(m.hierarchy().levels.size() > 1);
        m.examine(next.value_view());
        m.accept(next.value_view());
        m.follow(node);
        CHECK(m.reuse() == "refresh");
        check(3);
      }
    }
  });
}
