// The smallest eigenpairs by LOBPCG, against closed forms.
#include <algorithm>
#include <numbers>
#include <sparsa/eigenvalues.hpp>

#include "solver_models.hpp"

namespace {

constexpr double pi = std::numbers::pi;

/// The k smallest eigenvalues of factor P(m) + shift I.
Values grid_values(Index m, Index k, double factor = 1, double shift = 0) {
  std::vector<double> all;
  const auto wave = [&](Index i) { return 2 - 2 * std::cos(pi * double(i + 1) / double(m + 1)); };
  for (Index i = 0; i < m * m; ++i) all.push_back(factor * (wave(i / m) + wave(i % m)) + shift);
  std::ranges::sort(all);
  return {all.begin(), all.begin() + k};
}

/// A unitary change of phases, which keeps the eigenvalues.
Model twisted(Model model, Dtype dtype) {
  for (std::size_t e = 0; e < model.values.size() && is_complex(dtype); ++e) {
    model.values[e] *= std::polar(1.0, 0.01 * double(model.row_indices[e] - model.col_indices[e]));
  }
  return model;
}

Eigenpairs smallest(const Csr& a, EigenOptions options) {
  options.method = "lobpcg";
  options.device = a.device().name();
  return eigsh(a, options);
}

/// That the vectors are orthonormal under M, and belong to the values.
void check_vectors(const Eigenpairs& pairs, const Model& a, const Model& m, double tolerance) {
  const Reference stiffness(a);
  const Reference mass(m);
  const Values values = values_of(pairs.values);
  std::vector<Values> vectors;
  for (Index j = 0; j < pairs.vectors.cols(); ++j) {
    vectors.push_back(values_of(pairs.vectors.view().columns(j)));
    const Values mx = mass.times(vectors[j]);
    const Values residual = reference::combine(1, stiffness.times(vectors[j]), -values[j], mx);
    CHECK(reference::norm(residual) <= tolerance * std::abs(values.back()) * reference::norm(mx));
    double worst = 0;
    for (Index i = 0; i <= j; ++i) {
      worst = std::max(worst, std::abs(reference::dot(vectors[i], mx) - (i == j ? 1.0 : 0.0)));
    }
    CHECK(worst <= std::min(1e-2 * tolerance, 1e-6));
  }
}

}  // namespace

TEST_CASE("lobpcg finds repeated eigenvalues in few iterations, and repeats its bits") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model a = twisted(poisson(30), dtype);
    const Eigenpairs pairs = smallest(a.csr(dtype, device), {.k = 6});
    CHECK_CLOSE(pairs.values, grid_values(30, 6), is_single(dtype) ? 1e-5 : 1e-12);
    check_vectors(pairs, a, identity(900), is_single(dtype) ? 1e-4 : 1.01e-8);
    CHECK(pairs.report.iterations <= 40);
    CHECK(std::ssize(pairs.report.history) == pairs.report.iterations + 1);
    CHECK(same_bits(pairs.vectors, smallest(a.csr(dtype, device), {.k = 6}).vectors));
  });
}

TEST_CASE("lobpcg solves a generalised problem to the limit of the precision") {
  on_each_device([](Device device) {
    const Index n = 400;
    const Model m = banded(n, n, {-1, 0, 1}, {1, 4, 1});
    Values expected;
    for (Index i = 1; i <= 5; ++i) {
      const double half = std::pow(std::sin(pi * double(i) / double(2 * n + 2)), 2);
      expected.emplace_back(4 * half / (6 - 4 * half));
    }
    const Eigenpairs pairs =
        smallest(tridiagonal(n).csr(Dtype::float64, device), {.k = 5, .m = m.csr(), .rtol = 1e-15});
    CHECK_CLOSE(pairs.values, expected, 1e-11);
    check_vectors(pairs, tridiagonal(n), m, 1e-9);
  });
}

TEST_CASE("lobpcg finds a zero for each connected part, rows without entries included") {
  on_each_device([](Device device) {
    Model a{302, 302};
    const Model part = neumann(100);
    for (const Index first : {0, 101, 202}) {
      for (std::size_t e = 0; e < part.values.size(); ++e) {
        a.add(first + part.row_indices[e], first + part.col_indices[e], part.values[e]);
      }
    }
    const double next = 2 - 2 * std::cos(pi / 100);
    const Eigenpairs pairs = smallest(a.csr(Dtype::float64, device), {.k = 8});
    CHECK_CLOSE(pairs.values, {0, 0, 0, 0, 0, next, next, next}, 1e-10);
    check_vectors(pairs, a, identity(302), 1.01e-8);
  });
}

TEST_CASE("lobpcg settles in a null space that is larger than its block") {
  on_each_device([](Device device) {
    Model a{600, 600};
    for (Index i = 0; i < 599; ++i) {
      if (i % 7 < 2) continue;
      const double weight = 1.5 + std::sin(double(i));
      for (const Index j : {i, i + 1}) {
        a.add(j, j, weight);
        a.add(j, 2 * i + 1 - j, -weight);
      }
    }
    const Eigenpairs pairs = smallest(a.csr(Dtype::float64, device), {.k = 6});
    for (Index j = 0; j < 6; ++j) {
      const Values x = values_of(pairs.vectors.view().columns(j));
      CHECK(reference::norm(x) == doctest::Approx(1));
      CHECK(reference::norm(Reference(a).times(x)) < 1e-12);
    }
  });
}

TEST_CASE("smallest is meant algebraically, whatever the signs and the scale") {
  on_each_device([](Device device) {
    for (const auto& [factor, shift] : std::vector<std::pair<double, double>>{
             {1, -0.5}, {1, -3.9}, {1, -4}, {1, 1000}, {-1, 0}, {1e200, 0}, {-1e-200, 0}}) {
      INFO(factor, " P + ", shift);
      const Csr a = shifted(poisson(24).scaled(factor), shift).csr(Dtype::float64, device);
      CHECK_CLOSE(smallest(a, {.k = 4}).values, grid_values(24, 4, factor, shift), 1e-9);
    }
  });
}

TEST_CASE("lobpcg finds more pairs than a block holds, or all that there are") {
  on_each_device([](Device device) {
    for (const auto& [m, k] : std::vector<std::pair<Index, Index>>{{20, 60}, {6, 36}, {1, 1}}) {
      const Eigenpairs pairs = smallest(poisson(m).csr(Dtype::float64, device), {.k = k});
      CHECK_CLOSE(pairs.values, grid_values(m, k), 1e-12);
      check_vectors(pairs, poisson(m), identity(m * m), 1.01e-8);
    }
    CHECK_CLOSE(smallest(identity(100).csr(Dtype::float64, device), {}).values, Values(6, 1));
    CHECK_CLOSE(smallest(Model{100, 100}.csr(Dtype::float64, device), {}).values, Values(6, 0));
  });
}

TEST_CASE("lobpcg keeps to a stated preconditioner") {
  on_each_device([](Device device) {
    const Csr a = poisson(20).csr(Dtype::float64, device);
    for (const std::string name : {"none", "jacobi", "block_jacobi", "chebyshev", "ic", "amg"}) {
      const Eigenpairs pairs = smallest(a, {.k = 3, .preconditioner = name});
      CHECK(pairs.report.preconditioner == name);
      CHECK_CLOSE(pairs.values, grid_values(20, 3), 1e-12);
    }
    const LinearOperator own = preconditioner(a, "amg", {.device = device.name()});
    const Eigenpairs pairs = smallest(a, {.k = 3, .preconditioner = own});
    CHECK(pairs.report.preconditioner == "operator");
    CHECK(pairs.report.iterations <= 40);
    CHECK_CLOSE(pairs.values, grid_values(20, 3), 1e-12);
  });
}

TEST_CASE("good guesses shorten lobpcg, and bad ones do not mislead it") {
  on_each_device([](Device device) {
    const Csr a = poisson(30).csr(Dtype::float64, device);
    const Eigenpairs cold = smallest(a, {.k = 4});
    const Eigenpairs warm = smallest(a, {.k = 4, .x0 = cold.vectors});
    CHECK(3 * warm.report.iterations <= 2 * cold.report.iterations);
    const Dense without_first(cold.vectors.view().columns(1, 3));
    CHECK_CLOSE(smallest(a, {.k = 3, .x0 = without_first}).values, grid_values(30, 3), 1e-12);
    for (const double entry : {0.0, 1.0}) {
      const Dense dependent = make_dense(900, 3, Values(2700, entry));
      CHECK_CLOSE(smallest(a, {.k = 3, .x0 = dependent}).values, grid_values(30, 3), 1e-12);
    }
  });
}

TEST_CASE("lobpcg stops when told to, or when its preconditioner fails") {
  on_each_device([](Device device) {
    const Csr a = poisson(20).csr(Dtype::float64, device);
    CHECK_ERROR(EigenConvergenceError, smallest(a, {.maxiter = 2}), "0 of 6", "maxiter");
    const auto impatient = [](const Progress& now) { return now.iterations < 3; };
    CHECK_ERROR(EigenConvergenceError, smallest(a, {.callback = impatient}), "cancelled");
    const LinearOperator broken(400, Dtype::float64, device, [](ConstView r, View z) {
      copy(r, z);
      scal(std::nan(""), z);
    });
    CHECK_ERROR(EigenConvergenceError, smallest(a, {.preconditioner = broken}), "not finite");
  });
}
