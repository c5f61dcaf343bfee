// GMRES and MINRES, against the least-squares problems that define them.
#include <Eigen/QR>

#include "krylov_support.hpp"

using namespace sparsa;
using namespace support;
using detail::gmres_method;
using detail::minres_method;

namespace {

/// The x in M K(A M, b), of this dimension, whose residual times `weights` is least.
Values best_in_krylov_space(const Model& model, const Values& m, const Values& weights,
                            const Values& b, int dimension) {
  const Reference a(model);
  const Reference precondition(diagonal_model(m));
  const Reference weigh(diagonal_model(weights));
  std::vector<Values> basis;
  Eigen::MatrixXcd images(model.rows, dimension);
  Values next = b;
  for (int j = 0; j < dimension; ++j) {
    for (int pass = 0; pass < 2; ++pass) {
      for (const Values& v : basis) next = reference::combine(1, next, -reference::dot(v, next), v);
    }
    basis.push_back(reference::combine(1 / reference::norm(next), next, 0, next));
    next = a.times(precondition.times(basis.back()));
    std::ranges::copy(weigh.times(next), &images(0, j));
  }
  Eigen::VectorXcd rhs(model.rows);
  std::ranges::copy(weigh.times(b), rhs.data());
  const Eigen::VectorXcd y = images.householderQr().solve(rhs);
  Values x(model.rows);
  for (int j = 0; j < dimension; ++j) x = reference::combine(1, x, y[j], basis[j]);
  return precondition.times(x);
}

Values restarted_gmres(const Model& model, const Values& m, const Values& b, int restart,
                       int steps) {
  Values x(model.rows);
  for (; steps > 0; steps -= restart) {
    const Values r = reference::combine(1, b, -1, Reference(model).times(x));
    const Values ones(model.rows, 1);
    x = reference::combine(1, x, 1,
                           best_in_krylov_space(model, m, ones, r, std::min(restart, steps)));
  }
  return x;
}

/// Nonsymmetric, with a varying diagonal. Its Hessenberg matrices decay away from theirs.
Model convection(Index m, Dtype dtype) {
  Model model = banded(m * m, m * m, {-m, -1, 1, m}, {-2, coefficient({-1.5, 0.2}, dtype), -1, -1});
  for (Index i = 0; i < m * m; ++i) model.add(i, i, 5.6 + 0.1 * static_cast<double>(i % 3));
  return model;
}

/// Its eigenvalues fill a disc, so its Hessenberg matrices are full.
Model scattered(Index n, Dtype dtype) {
  Model model = random_matrix(n, n, 6 * n, dtype, 5);
  for (Index i = 0; i < n; ++i) model.add(i, i, (is_complex(dtype) ? 2.6 : 1.9) + 0.1 * (i % 4));
  return model;
}

/// Hermitian, with a diagonal of both signs and of magnitudes from 1 to 64.
Model indefinite(Index n, Dtype dtype) {
  const Scalar coupling = coefficient({0.35, 0.2}, dtype);
  Model model = banded(n, n, {-7, -1, 0, 1, 7}, {0.1, std::conj(coupling), 1, coupling, 0.1});
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    const Index i = model.row_indices[k];
    const Index j = model.col_indices[k];
    model.values[k] *= (i == j && i % 50 < 20 ? -1.0 : 1.0) * (1 << i % 4) * (1 << j % 4);
  }
  return model;
}

Model cyclic_shift(Index n) {
  Model model{n, n};
  for (Index i = 0; i < n; ++i) model.add((i + 1) % n, i, 1);
  return model;
}

Values unit_vector(Index n, Index which) {
  Values values(n);
  values[which] = 1;
  return values;
}

double agreement(Dtype dtype) { return support::is_single(dtype) ? 2e-4 : 1e-10; }

}  // namespace

TEST_CASE("GMRES without deflation gives the least residual of each cycle, wherever it is capped") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const Model& model : {convection(12, dtype), scattered(150, dtype)}) {
      const Values b = random_values(model.rows, dtype, 1);
      const Values m = inverse_diagonal(model);
      ModelOperator fused(diagonal_model(m), dtype, device, ModelOperator::diagonal_on_the_fly);
      ModelOperator general(diagonal_model(m), dtype, device);
      for (const auto& [restart, cap] : {std::pair(1, 4), {5, 13}, {5, 10}, {19, 24}, {40, 35}}) {
        INFO("restart ", restart, ", cap ", cap);
        const Values plain = restarted_gmres(model, Values(model.rows, 1), b, restart, cap);
        const Values with_m = restarted_gmres(model, m, b, restart, cap);
        for (ModelOperator* each : std::array<ModelOperator*, 3>{nullptr, &fused, &general}) {
          const Ran ran = run_method(model, b, dtype, device,
                                     {gmres_method.make, each, restart, cap, 0, 1, {}, 0});
          CHECK(ran.stop == Stop::maxiter);
          CHECK(ran.iterations == cap);
          CHECK_CLOSE(ran.x, each != nullptr ? with_m : plain, agreement(dtype));
          CHECK(std::abs(ran.history.back() / ran.start - Reference(model).residual(b, ran.x)) <
                agreement(dtype));
        }
      }
    }
  });
}

TEST_CASE(
    "GMRES that keeps one vector leaves a residual orthogonal to the last correction's product") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = random_definite(200, dtype, 1);
    const Values b = random_values(200, dtype, 2);
    const Values ones(200, 1);
    ModelOperator general(diagonal_model(ones), dtype, device);
    for (ModelOperator* each : std::array<ModelOperator*, 2>{nullptr, &general}) {
      const Ran ran = run_method(model, b, dtype, device, {gmres_method.make, each, 2, 3});
      const Ran plain =
          run_method(model, b, dtype, device, {gmres_method.make, each, 2, 3, 0, 1, {}, 0});
      const Values first = best_in_krylov_space(model, ones, ones, b, 2);
      const Reference a(model);
      const Values left = reference::combine(1, b, -1, a.times(ran.x));
      CHECK(std::abs(reference::dot(a.times(first), left)) <
            agreement(dtype) * reference::norm(b) * reference::norm(b));
      CHECK(ran.history.back() < plain.history.back());
      CHECK(std::abs(ran.history.back() / ran.start - a.residual(b, ran.x)) < agreement(dtype));
    }
  });
}

TEST_CASE("one long cycle of GMRES keeps its accuracy, where plain Gram-Schmidt would stall") {
  on_each_device([](Device device) {
    // Eigenvalues from 1 to 1e8: a basis that lost orthogonality would need more than n steps.
    Model model{60, 60};
    for (Index i = 0; i < 60; ++i) model.add(i, i, std::pow(1e8, static_cast<double>(i) / 59));
    const Values b = Reference(model).times(Values(60, 1));
    const Ran ran =
        run_method(model, b, Dtype::float64, device, {gmres_method.make, nullptr, 60, 60, 1e-12});
    CHECK(ran.stop == Stop::target);
    CHECK(Reference(model).residual(b, ran.x) < 2e-12);
  });
}

TEST_CASE("GMRES takes a preconditioner that changes at every call") {
  on_each_device([](Device device) {
    const Model model = convection(14, Dtype::float64);
    ModelOperator varying(diagonal_model(inverse_diagonal(model)), Dtype::float64, device,
                          ModelOperator::on_host);
    unsigned calls = 0;
    varying.after = [&](const Values&, Values& z) {
      const Values noise = random_values(model.rows, Dtype::float64, ++calls);
      for (Index i = 0; i < model.rows; ++i) z[i] *= 1.0 + 0.2 * noise[i];
    };
    const Values b = random_values(model.rows, Dtype::float64, 0);
    const Ran ran = run_method(model, b, Dtype::float64, device,
                               {gmres_method.make, &varying, 10, 2000, 1e-10});
    CHECK(ran.stop == Stop::target);
    CHECK(Reference(model).residual(b, ran.x) < 1.01e-10);
  });
}

TEST_CASE("GMRES names why it cannot go on") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Values b = unit_vector(50, 0);
    const Ran capped =
        run_method(cyclic_shift(50), b, dtype, device, {gmres_method.make, nullptr, 5, 12});
    CHECK(capped.stop == Stop::maxiter);
    CHECK(capped.history == std::vector<double>(12, 1));
    CHECK(capped.x == Values(50));

    const Ran stalled =
        run_method(cyclic_shift(50), b, dtype, device, {gmres_method.make, nullptr, 5});
    CHECK(stalled.stop == Stop::stalled);
    CHECK(stalled.iterations == 15);

    const Ran whole =
        run_method(cyclic_shift(50), b, dtype, device, {gmres_method.make, nullptr, 50});
    CHECK(whole.stop == Stop::target);
    CHECK_CLOSE(whole.x, unit_vector(50, 49), rounding(dtype));

    // Nilpotent, so its Hessenberg matrix is singular, and b is not in its range.
    const Ran singular =
        run_method(banded(4, 4, {-1}, {1}), unit_vector(4, 0), dtype, device, {gmres_method.make});
    CHECK(singular.stop == Stop::breakdown);
    CHECK(singular.x == Values(4));
  });
}

TEST_CASE("the basis of GMRES is no larger than its restart and the matrix need") {
  on_each_device([](Device device) {
    const auto bytes = [&](Index rows, Index restart, bool general) {
      ModelOperator a(tridiagonal(rows), Dtype::float64, device);
      const Index before = detail::memory_use(device).bytes;
      const TrialRunner runner(a, rows, Dtype::float64, device,
                               {gmres_method.make, general ? &a : nullptr, restart});
      return detail::memory_use(device).bytes - before;
    };
    // The runner's own r and x are two vectors, and three are kept across restarts.
    CHECK(bytes(20000, 10, false) / 160000 == 2 + 12 + 3);
    CHECK(bytes(20000, 10, true) / 160000 == 2 + 23);
    CHECK(bytes(8, Index{1} << 40, false) == bytes(8, 8, false));
  });
}

TEST_CASE("MINRES gives the least residual in the preconditioner's norm, and tracks the 2-norm") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = indefinite(200, dtype);
    const Values b = random_values(200, dtype, 2);
    const Values ones(200, 1);
    const Values jacobi = inverse_diagonal(model);
    Values m;
    Values weights;
    for (const Scalar value : jacobi) {
      m.emplace_back(std::abs(value));
      weights.emplace_back(std::sqrt(std::abs(value)));
    }
    ModelOperator fused(diagonal_model(jacobi), dtype, device, ModelOperator::diagonal_on_the_fly);
    ModelOperator positive(diagonal_model(m), dtype, device);
    ModelOperator negative(diagonal_model(m).scaled(-3), dtype, device);
    for (const int cap : {1, 2, 3, 12}) {
      CAPTURE(cap);
      const Values plain = best_in_krylov_space(model, ones, ones, b, cap);
      const Values with_m = best_in_krylov_space(model, m, weights, b, cap);
      for (auto* each : std::array<ModelOperator*, 4>{nullptr, &fused, &positive, &negative}) {
        const Ran ran =
            run_method(model, b, dtype, device,
                       {.method = minres_method.make, .preconditioner = each, .limit = cap});
        CHECK(ran.stop == Stop::maxiter);
        CHECK_CLOSE(ran.x, each != nullptr ? with_m : plain, 10 * agreement(dtype));
        CHECK(std::abs(ran.history.back() / ran.start - Reference(model).residual(b, ran.x)) <
              agreement(dtype));
      }
    }
    const double rtol = reachable(dtype);
    const Ran ran =
        run_method(model, b, dtype, device,
                   {.method = minres_method.make, .preconditioner = &fused, .rtol = rtol});
    CHECK(ran.stop == Stop::target);
    CHECK(Reference(model).residual(b, ran.x) < 1.1 * rtol);
  });
}

TEST_CASE("MINRES refuses a preconditioner that is not definite") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = indefinite(200, dtype);
    const Values b = random_values(200, dtype, 2);
    for (const Values& m : {inverse_diagonal(model), Values(200)}) {
      ModelOperator opaque(diagonal_model(m), dtype, device);
      const Ran ran = run_method(model, b, dtype, device, {minres_method.make, &opaque});
      CHECK(ran.stop == Stop::indefinite);
      CHECK(std::isfinite(reference::norm(ran.x)));
    }
  });
}

TEST_CASE("both end as soon as the Krylov space holds the answer") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    Values three;
    for (int i = 0; i < 3000; ++i) three.emplace_back(std::array{-2.0, 1.0, 3.0}[i % 3]);
    const Values x = random_values(3000, dtype, 3);
    for (const auto method : {gmres_method.make, minres_method.make}) {
      const Trial trial{.method = method, .rtol = reachable(dtype)};
      const auto check = [&](const Model& model, const Values& answer, Index steps) {
        const Ran ran = run_method(model, Reference(model).times(answer), dtype, device, trial);
        CHECK(ran.stop == Stop::target);
        CHECK(ran.iterations == steps);
        CHECK_CLOSE(ran.x, answer, agreement(dtype));
      };
      check(diagonal_model(three), x, 3);
      check(diagonal_model(Values(3000, 2)), x, 1);
      check(diagonal_model({-4}), {3}, 1);
      check(from_rows(2, 2, {0, 1, 1, 0}), {0, 1}, 2);
      check(from_rows(3, 3, {2, 0, 1, 0, 2, 1, 1, 1, 0}), {1, 2, 3}, 3);
      check(neumann(4), {1.5, 0.5, -0.5, -1.5}, 2);

      // With no tolerance they go on into rounding, which must not spoil x.
      const Ran ran = run_method(diagonal_model(three), Reference(diagonal_model(three)).times(x),
                                 dtype, device, {.method = method, .limit = 12});
      CHECK_CLOSE(ran.x, x, agreement(dtype));
    }
  });
}

TEST_CASE("both stop at the least-squares residual of an inconsistent system") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const auto method : {gmres_method.make, minres_method.make}) {
      const Ran nothing = run_method(neumann(4), Values(4, 1), dtype, device, {method});
      CHECK(nothing.stop == Stop::breakdown);
      CHECK(nothing.x == Values(4));

      const Model model = diagonal_model({1, 0, 1, 0});
      const Ran part = run_method(model, Values(4, 1), dtype, device, {method});
      CHECK((part.stop == Stop::breakdown || part.stop == Stop::stalled));
      CHECK(Reference(model).residual(Values(4, 1), part.x) == doctest::Approx(std::sqrt(0.5)));
    }
  });
}

TEST_CASE(
    "both notice a matrix that is singular only within rounding, and GMRES keeps the best x") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = neumann(20);
    const Values ones(20, 1);
    const Values b = reference::combine(1, random_values(20, dtype, 1), 0.3, ones);
    const double least = std::abs(reference::dot(ones, b)) / std::sqrt(20) / reference::norm(b);
    const Ran gmres =
        run_method(model, b, dtype, device, {.method = gmres_method.make, .rtol = 1e-5});
    CHECK((gmres.stop == Stop::breakdown || gmres.stop == Stop::stalled));
    CHECK(Reference(model).residual(b, gmres.x) == doctest::Approx(least).epsilon(1e-2));
    const Ran minres =
        run_method(model, b, dtype, device, {.method = minres_method.make, .rtol = 1e-5});
    CHECK(minres.stop == Stop::breakdown);
    CHECK(minres.iterations < 200);
  });
}

TEST_CASE("the units of A change nothing") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = random_definite(300, dtype, 1);
    const Values b = random_values(300, dtype, 2);
    const double far = support::is_single(dtype) ? 0x1p80 : 0x1p300;
    for (const auto method : {gmres_method.make, minres_method.make}) {
      const Trial trial{.method = method, .restart = 6, .rtol = reachable(dtype)};
      const Ran expected = run_method(model, b, dtype, device, trial);
      for (const double unit : {far, -1 / far}) {
        const Ran ran = run_method(model.scaled(unit), b, dtype, device, trial);
        CHECK(ran.stop == Stop::target);
        CHECK(ran.iterations == expected.iterations);
        CHECK_CLOSE(reference::combine(unit, ran.x, 0, b), expected.x, 10 * reachable(dtype));
      }
    }
  });
}
