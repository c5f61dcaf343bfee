// Seeded random systems: success is never claimed above the tolerance, and auto solves them.
#include <random>

#include "solver_models.hpp"

TEST_SUITE_BEGIN("solver");

namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  Index below(Index bound) { return static_cast<Index>(engine_() % bound); }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

 private:
  std::mt19937 engine_;
};

Model random_model(Dice& dice, Index n, Dtype dtype) {
  const auto seed = static_cast<unsigned>(dice.below(1'000'000));
  const Index m = 2 * std::max<Index>(1, std::lround(std::sqrt(n) / 2));
  switch (dice.below(8)) {
    case 0: return random_definite(n, dtype, seed);
    case 1: return shifted(poisson(m), dice.among({0.0, -0.37, -3.1}));
    case 2: return convection(m, coefficient({dice.among({0.5, 30.0}), 1}, dtype));
    case 3: return saddle_point(m);
    case 4: return pressure(m, 1, dice.among({1.0, 1e4}));
    case 5: return banded(n, n, {-3, -1, 0, 1}, Values(4)).randomized(dtype, seed);
    case 6: return shifted(random_matrix(n, n, 2 * n, dtype, seed), dice.among({1e-3, 0.5, 3.0}));
    default: return random_matrix(n, n, 3 * n, dtype, seed);
  }
}

/// Scaled on neither side, on one, or on both alike; and rounded, as the solver will see it.
Model random_system(Dice& dice, Dtype dtype) {
  const Index n = 1 + dice.below(dice.among<Index>({4, 40, 40, 200, 200, 1500}));
  const Model model = random_model(dice, n, dtype);
  const double spread = dice.among({0.0, 0.0, 1.0, is_single(dtype) ? 2.0 : 8.0});
  Reals scales;
  for (const Scalar power : random_values(model.rows, Dtype::float64, n)) {
    scales.push_back(std::pow(10, spread * power.real()));
  }
  const Index sides = 1 + dice.below(3);
  const double factor = dice.among({1.0, -1.0, 1e-9, 1e9});
  const Csr a = rescaled(
                    model, [&](Index i) { return factor * (sides % 2 == 1 ? scales[i] : 1); },
                    [&](Index j) { return sides >= 2 ? scales[j] : 1; })
                    .csr(dtype);
  Model rounded{a.rows(), a.cols(), {}, {}, values_of(a.values())};
  const Values offsets = values_of(a.offsets());
  const Values columns = values_of(a.columns());
  for (Index row = 0, k = 0; row < a.rows(); ++row) {
    for (; static_cast<double>(k) < offsets[row + 1].real(); ++k) {
      rounded.row_indices.push_back(row);
      rounded.col_indices.push_back(std::lround(columns[k].real()));
    }
  }
  return rounded;
}

/// The relative residual, less what the rounding of its own computation may have added.
double certain_residual(const Model& model, const Values& b, const Values& x) {
  Values terms(b.size());
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    terms[model.row_indices[k]] += std::abs(model.values[k] * x[model.col_indices[k]]);
  }
  const double residual = Reference(model).residual(b, x);
  return std::max(residual / 10, residual - 0x1p-52 * reference::norm(terms) / reference::norm(b));
}

/// SPARSA_TEST_LONG=1 runs twenty times as many.
unsigned trials(unsigned usual) { return is_switched_on("SPARSA_TEST_LONG") ? 20 * usual : usual; }

}  // namespace

TEST_CASE("no solve reports success above its tolerance") {
  on_each_device([](Device device) {
    int successes = 0;
    int failures = 0;
    for (unsigned seed = 0; seed < trials(600); ++seed) {
      Dice dice(seed);
      const Dtype dtype = all_dtypes[dice.below(4)];
      const Model model = random_system(dice, dtype);
      const Reference reference(model);
      Values b = random_values(model.rows, dtype, seed);
      if (dice.below(3) > 0) b = reference.times(b);
      const Vector rhs = make_vector(b, dtype);
      b = values_of(rhs);
      SolverOptions options{
          .method = dice.among({"auto", "auto", "cg", "bicgstab", "gmres", "minres", "direct"}),
          .preconditioner = dice.among({"auto", "auto", "auto", "auto", "none", "jacobi",
                                        "block_jacobi", "chebyshev", "ilu", "ic", "amg"}),
          .device = device.name(),
          .maxiter = dice.among<Index>({7, 300, 300, 300}),
          .restart = dice.among<Index>({3, 30})};
      if (dice.below(2) == 0) options.rtol = dice.among({1e-3, 1e-6, 1e-12});
      const Vector x0 = make_vector(random_values(model.rows, dtype, seed + 1), dtype);
      CAPTURE(seed);

      std::optional<Solver> solver;
      try {
        solver.emplace(model.csr(dtype), options);
      } catch (const ValueError&) {
        CHECK(
            (options.method != "auto" || std::get<std::string>(options.preconditioner) != "auto"));
        continue;
      }
      try {
        const Vector x = dice.below(4) == 0 ? solver->solve(rhs, x0) : solver->solve(rhs);
        const bool floor = solver->report().reason == "precision_limit";
        CHECK(!(floor && options.rtol));
        const double tolerance = options.rtol.value_or(is_single(dtype) ? 1e-5 : 1e-8);
        if (reference::norm(b) > 0) {
          CHECK(certain_residual(model, b, values_of(x)) <= (floor ? 1000 : 1.0001) * tolerance);
        }
        ++successes;
      } catch (const ConvergenceError& error) {
        CHECK(!error.report().converged);
        CHECK(std::ranges::all_of(values_of(error.x()),
                                  [](Scalar value) { return std::isfinite(std::abs(value)); }));
        ++failures;
      }
    }
    CHECK(successes > 100);
    CHECK(failures > 30);
  });
}

TEST_CASE("a residual that is zero only by the luck of rounding is no success") {
  // Of rank 1 but for rounding, so x is near 1e16 and A x takes few values, b among them.
  on_each_device([](Device device) {
    int failures = 0;
    for (unsigned seed = 0; seed < trials(300); ++seed) {
      CAPTURE(seed);
      Dice dice(seed);
      const double u = static_cast<double>(1 + dice.below(9)) / 10;
      const double v = static_cast<double>(1 + dice.below(9)) / 10;
      const std::array a = {u * u, u * v, u * v, v * v};
      const Reals b = {static_cast<double>(1 + dice.below(3)), static_cast<double>(-dice.below(4))};
      try {
        const Values x =
            values_of(solve(from_rows(2, 2, {a[0], a[1], a[2], a[3]}).csr(), Vector(b),
                            {.method = dice.among({"auto", "cg", "bicgstab", "gmres", "minres"}),
                             .device = device.name()}));
        for (std::size_t row = 0; row < 2; ++row) {
          // Kahan's sum of two products, which is right to two roundings of the result.
          const double second = a[2 * row + 1] * x[1].real();
          const double product = std::fma(a[2 * row], x[0].real(), second) +
                                 std::fma(a[2 * row + 1], x[1].real(), -second);
          CHECK(std::abs(product - b[row]) < 1e-4);
        }
      } catch (const ConvergenceError&) {
        ++failures;
      }
    }
    CHECK(failures > 200);
  });
}

TEST_CASE("an unknown that no equation holds stays finite") {
  on_each_device([](Device device) {
    const Csr a = from_rows(3, 3, {1, 1, 0, 1, -1, 0, 2, 0, 0}).csr(Dtype::float32);
    const auto overflow = [](ConstView x, View y) {
      copy(x, y);
      copy(Reals{infinity}, y.transposed().columns(2));
    };
    const auto error = failure_of([&] {
      solve(a, {2, 0, 2},
            {.method = "gmres", .preconditioner = LinearOperator(3, a.dtype(), device, overflow)});
    });
    CHECK(error.report().reason == "diverged");
    CHECK_CLOSE(error.x(), {0, 0, 0}, 0);
  });
}

TEST_CASE("auto solves every consistent random system") {
  on_each_device([](Device device) {
    for (unsigned seed = 0; seed < trials(200); ++seed) {
      Dice dice(seed);
      const Dtype dtype = all_dtypes[dice.below(4)];
      const Model model = random_system(dice, dtype);
      const Reference reference(model);
      const Values b = reference.times(random_values(model.rows, dtype, seed));
      if (reference::norm(b) == 0) continue;
      INFO("seed ", seed, ", ", model.rows, " rows, ", name_of(dtype));
      Solver solver(model.csr(dtype), {.device = device.name()});
      Vector x;
      CHECK_NOTHROW(
          x = solver.solve(make_vector(b, is_complex(dtype) ? Dtype::complex128 : Dtype::float64)));
      if (!solver.report().converged) continue;
      const double leeway = solver.report().reason == "precision_limit" ? 1000 : 1.0001;
      CHECK(certain_residual(model, b, values_of(x)) <= leeway * (is_single(dtype) ? 1e-5 : 1e-8));
    }
  });
}

TEST_SUITE_END();
