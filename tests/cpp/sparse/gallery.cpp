#include <numbers>

#include "cpp/algebra_support.hpp"

TEST_SUITE_BEGIN("gallery");

namespace {

/// The Kronecker sum, over the axes, of tridiagonal (before, centre, after).
Model kronecker_sum(const Indices& grid, double before, double centre, double after) {
  Model sum{1, 1};
  for (const Index n : grid) {
    const Model axis = banded(n, n, {-1, 0, 1}, {before, centre, after});
    Model next{sum.rows * n, sum.rows * n};
    for (std::size_t k = 0; k < sum.values.size(); ++k) {
      for (Index i = 0; i < n; ++i) {
        next.add(sum.row_indices[k] * n + i, sum.col_indices[k] * n + i, sum.values[k]);
      }
    }
    for (std::size_t k = 0; k < axis.values.size(); ++k) {
      for (Index i = 0; i < sum.rows; ++i) {
        next.add(i * n + axis.row_indices[k], i * n + axis.col_indices[k], axis.values[k]);
      }
    }
    sum = next;
  }
  return sum;
}

/// The 6 x 24 matrix from a unit cube's displacements to its strains, in Voigt's order, at a point.
Values strains_at(const std::array<double, 3>& point) {
  Values b(6 * 24);
  for (int corner = 0; corner < 8; ++corner) {
    for (int axis = 0; axis < 3; ++axis) {
      double slope = 1;
      for (int d = 0; d < 3; ++d) {
        const bool high = (corner >> d & 1) != 0;
        slope *= d == axis ? (high ? 1 : -1) : (high ? point[d] : 1 - point[d]);
      }
      for (int c = 0; c < 3; ++c) b[(c == axis ? c : 6 - c - axis) * 24 + 3 * corner + c] = slope;
    }
  }
  return b;
}

/// The integral of B' D B, by Gauss's rule.
Values cube_stiffness(double young, double nu) {
  const double factor = young / ((1 + nu) * (1 - 2 * nu));
  Values d(36);
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) d[6 * i + j] = factor * (i == j ? 1 - nu : nu);
    d[7 * (i + 3)] = factor * (0.5 - nu);
  }
  Values stiffness(24 * 24);
  for (int point = 0; point < 8; ++point) {
    const auto at = [&](int axis) { return 0.5 + ((point >> axis & 1) - 0.5) / std::sqrt(3.0); };
    const Values b = strains_at({at(0), at(1), at(2)});
    const Values term = reference::product(24, 6, 24, reference::apply(Op::transpose, 6, 24, b),
                                           reference::product(6, 6, 24, d, b));
    stiffness = reference::combine(1, stiffness, 0.125, term);
  }
  return stiffness;
}

/// Element by element.
Model assembled_elasticity(const Indices& cells, double young, double nu) {
  const Values stiffness = cube_stiffness(young, nu);
  const Index size = 3 * cells[0] * (cells[1] + 1) * (cells[2] + 1);
  Model model{size, size};
  for (Index cell = 0; cell < cells[0] * cells[1] * cells[2]; ++cell) {
    // Those of the clamped face come out negative.
    Indices unknowns(24);
    for (int k = 0; k < 24; ++k) {
      const Index x = cell % cells[0] + (k / 3 & 1);
      const Index y = cell / cells[0] % cells[1] + (k / 3 >> 1 & 1);
      const Index z = cell / cells[0] / cells[1] + (k / 3 >> 2);
      unknowns[k] = 3 * (((x - 1) * (cells[1] + 1) + y) * (cells[2] + 1) + z) + k % 3;
    }
    for (int k = 0; k < 24 * 24; ++k) {
      if (unknowns[k / 24] < 0 || unknowns[k % 24] < 0) continue;
      model.add(unknowns[k / 24], unknowns[k % 24], stiffness[k]);
    }
  }
  return model;
}

/// Of Gaussian elimination without exchanges. A symmetric matrix is definite if all are positive.
double smallest_pivot(const Csr& matrix) {
  const Index n = matrix.rows();
  Reals a = to_std_vector<double>(matrix.to_dense());
  double smallest = infinity;
  for (Index k = 0; k < n; ++k) {
    smallest = std::min(smallest, a[k * n + k]);
    for (Index i = k + 1; i < n; ++i) {
      for (Index j = k + 1; j < n; ++j) a[i * n + j] -= a[i * n + k] * a[k * n + j] / a[k * n + k];
    }
  }
  return smallest;
}

}  // namespace

TEST_CASE("Poisson and convection matrices are Kronecker sums") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const Indices& grid :
         {Indices{1}, {7}, {4, 6}, {1, 5}, {5, 1}, {3, 4, 5}, {4, 1, 3}, {1, 1, 1}}) {
      const Csr a = gallery::poisson(grid, dtype, device);
      CHECK(a.dtype() == dtype);
      CHECK(a.device() == device);
      check_matches(a, kronecker_sum(grid, -1, 2, -1));
      check_matches(gallery::convection(grid, 2.5, dtype, device),
                    kronecker_sum(grid, -3.5, 4.5, -1));
      check_matches(gallery::convection(grid, -0.5, dtype, device),
                    kronecker_sum(grid, -1, 2.5, -1.5));
    }
  });
}

TEST_CASE("a product of sines is an eigenvector of the Poisson matrix") {
  const Indices grid = {20, 30, 17};
  Values mode = {1};
  double eigenvalue = 0;
  for (const Index n : grid) {
    const double angle = 3 * std::numbers::pi / static_cast<double>(n + 1);
    eigenvalue += 2 - 2 * std::cos(angle);
    Values next;
    for (const Scalar value : mode) {
      for (int i = 1; i <= n; ++i) next.push_back(value * std::sin(angle * i));
    }
    mode = next;
  }
  on_each_device([&](Device device) {
    const Csr a = gallery::poisson(grid, Dtype::float64, device);
    CHECK_CLOSE(a * make_vector(mode, Dtype::float64, device),
                reference::combine(eigenvalue, mode, 0, mode));
  });
}

TEST_CASE("elasticity agrees with an assembly of elements by quadrature") {
  for (const Indices& cells : {Indices{1, 1, 1}, {3, 2, 4}, {2, 3, 1}}) {
    const Model expected = assembled_elasticity(cells, 210, 0.27);
    on_each_device_and_dtype([&](Device device, Dtype dtype) {
      const Csr a = gallery::elasticity(cells, 210, 0.27, dtype, device).matrix;
      CHECK(a.dtype() == dtype);
      CHECK(a.device() == device);
      check_matches(a, expected);
    });
  }
}

TEST_CASE("elasticity is exactly symmetric, and positive definite") {
  on_each_device([](Device device) {
    for (const double nu : {-0.9, 0.0, 0.3, 0.499}) {
      const Csr a = gallery::elasticity({3, 2, 2}, 1, nu, Dtype::float64, device).matrix;
      CHECK(values_of(a.values()) == values_of(a.transpose().values()));
      CHECK(smallest_pivot(a) > 1e-3);
    }
  });
}

TEST_CASE("rigid motions meet no force away from the clamped face") {
  on_each_device([](Device device) {
    const auto [a, coordinates] = gallery::elasticity({4, 2, 3}, 1, 0.3, Dtype::float64, device);
    CHECK(coordinates.device() == device);
    const Reals places = to_std_vector<double>(coordinates);
    REQUIRE(std::ssize(places) == a.rows());
    CHECK(Reals(places.begin(), places.begin() + 6) == Reals{1, 0, 0, 1, 0, 1});
    CHECK(Reals(places.end() - 3, places.end()) == Reals{4, 2, 3});
    for (int mode = 0; mode < 6; ++mode) {
      const int axis = mode % 3;
      const int other = (axis + 1) % 3;
      Values motion(places.size());
      for (std::size_t i = 0; i < places.size(); i += 3) {
        motion[i + axis] = mode < 3 ? 1 : -places[i + other];
        motion[i + other] = mode < 3 ? 0 : places[i + axis];
      }
      const Values force = values_of(a * make_vector(motion, Dtype::float64, device));
      const auto past_first_layer = force.begin() + 3 * 3 * 4;
      CHECK(reference::norm({force.begin(), past_first_layer}) > 0.1);
      CHECK(reference::norm({past_first_layer, force.end()}) < 1e-13);
    }
  });
}

TEST_CASE("the gallery refuses bad parameters by name") {
  CHECK_ERROR(ValueError, gallery::poisson({}), "1, 2 or 3", "0");
  CHECK_ERROR(ValueError, gallery::poisson({2, 2, 2, 2}), "1, 2 or 3", "4");
  CHECK_ERROR(ValueError, gallery::poisson({3, 0}), "grid[1]", "0");
  CHECK_ERROR(ValueError, gallery::poisson({65536, 32768}), "2^31");
  CHECK_ERROR(ValueError, gallery::poisson(Indices(3, Index{1} << 32)), "2^31");
  CHECK_ERROR(TypeError, gallery::poisson({3}, Dtype::int32), "int32");
  CHECK_ERROR(ValueError, gallery::convection({3}, not_a_number), "peclet");
  CHECK_ERROR(ValueError, gallery::convection({3}, 1e50, Dtype::float32), "peclet", "float32");
  CHECK_ERROR(ValueError, gallery::elasticity({2, 2}), "cells", "3");
  CHECK_ERROR(ValueError, gallery::elasticity({2, 2, -1}), "cells[2]", "-1");
  CHECK_ERROR(ValueError, gallery::elasticity({1000, 1000, 1000}), "2^31");
  CHECK_ERROR(ValueError, gallery::elasticity({1, 1, 1}, 0), "young_modulus");
  CHECK_ERROR(ValueError, gallery::elasticity({1, 1, 1}, 1e-60, 0.3, Dtype::float32), "float32");
  for (const double nu : {-1.0, 0.5, not_a_number}) {
    CHECK_ERROR(ValueError, gallery::elasticity({1, 1, 1}, 1, nu), "poisson_ratio");
  }
}

TEST_SUITE_END();
