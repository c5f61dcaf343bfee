// What all methods promise: blocks of columns, the hook, cancelling, and any operator.
#include "krylov_support.hpp"

using namespace sparsa;
using namespace support;

namespace {

void for_each_method(const std::function<void(const detail::MethodFactory&)>& body) {
  for (const auto& [name, method] : {std::pair("cg", detail::cg_method.make),
                                     {"bicgstab", detail::bicgstab_method.make},
                                     {"gmres", detail::gmres_method.make},
                                     {"minres", detail::minres_method.make},
                                     {"cocg", detail::cocg_method.make}}) {
    INFO(std::string(name));
    body(method);
  }
}

/// Three columns: a random one, zeros, and one that T(n) + I solves in a step.
Values mixed_block(Index n, Dtype dtype) {
  Values b = random_values(3 * n, dtype, 1);
  for (Index i = 0; i < n; ++i) {
    b[3 * i + 1] = 0;
    b[3 * i + 2] = std::sin(M_PI * static_cast<double>(i + 1) / static_cast<double>(n + 1));
  }
  return b;
}

Model shifted_tridiagonal(Index n) { return banded(n, n, {-1, 0, 1}, {-1, 3, -1}); }

}  // namespace

TEST_CASE("each column of a block goes its own way") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = shifted_tridiagonal(2500);
    const Values b = mixed_block(2500, dtype);
    const Values expected = Reference(model).solve(column_of(b, 0, 3));
    const Model m = diagonal_model(inverse_diagonal(model));
    ModelOperator a(model, dtype, device);
    ModelOperator fused(m, dtype, device, ModelOperator::diagonal_on_the_fly);
    ModelOperator general(m, dtype, device);
    for_each_method([&](const detail::MethodFactory& method) {
      for (ModelOperator* each : std::array<ModelOperator*, 3>{nullptr, &fused, &general}) {
        TrialRunner runner(a, 2500, dtype, device, {method, each, 4, 200, reachable(dtype), 3});
        const Values x = runner.solve(b);
        CHECK(runner.runs[0].stop == Stop::target);
        CHECK(runner.runs[1].iterations == 0);
        CHECK(runner.runs[2].iterations == 1);
        CHECK_CLOSE(column_of(x, 0, 3), expected, 20 * reachable(dtype));
        CHECK(column_of(x, 1, 3) == Values(2500));
        CHECK_CLOSE(column_of(x, 2, 3), column_of(b, 2, 3), 1e-5);
        CHECK(runner.solve(b) == x);
      }
    });
  });
}

TEST_CASE("each method passes all of its sums through the hook") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = random_definite(300, dtype, 1);
    const Values b = random_values(600, dtype, 2);
    ModelOperator a(model, dtype, device);
    ModelOperator general(diagonal_model(inverse_diagonal(model)), dtype, device);
    // Four ranks with the same rows would see the same x, and norms that are twice as large.
    const detail::Reducer alike{
        [&](double* totals, int columns, int count, int sums) {
          scal(4, {totals, Dtype::float64, device, columns, sums, count, 1});
        },
        detail::Buffer::of<double>(device, 8 * kernels::max_columns)};
    for_each_method([&](const detail::MethodFactory& method) {
      for (ModelOperator* each : std::array<ModelOperator*, 2>{nullptr, &general}) {
        TrialRunner alone(a, 300, dtype, device, {method, each, 3, 5, 0, 2});
        TrialRunner together(a, 300, dtype, device, {method, each, 3, 5, 0, 2, alike});
        CHECK_CLOSE(together.solve(b), alone.solve(b), rounding(dtype));
        for (int c = 0; c < 2; ++c) {
          CHECK(together.runs[c].history.back() / alone.runs[c].history.back() ==
                doctest::Approx(2).epsilon(1e-3));
        }
      }
    });
  });
}

TEST_CASE("a cancelled method leaves the answer of the iterations that it counted") {
  on_each_device([](Device device) {
    const Model model = poisson(30);
    const Values b = random_values(900, Dtype::float64, 1);
    ModelOperator a(model, Dtype::float64, device);
    for_each_method([&](const detail::MethodFactory& method) {
      TrialRunner runner(a, 900, Dtype::float64, device, {.method = method, .restart = 5});
      const Values x = runner.solve(b, [] { return false; });
      const detail::ColumnRun& run = runner.runs[0];
      CHECK(run.stop == Stop::cancelled);
      CHECK(run.iterations % 5 != 0);
      CHECK(Reference(model).residual(b, x) == doctest::Approx(run.history.back() / run.start));
    });
  });
}

TEST_CASE("each method takes operators that work on the host, and gives them finite numbers") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = shifted_tridiagonal(100);
    const Values b = mixed_block(100, dtype);
    const Values expected = Reference(model).solve(column_of(b, 0, 3));
    const Model m = diagonal_model(inverse_diagonal(model));
    ModelOperator stored(model, dtype, device);
    ModelOperator fused(m, dtype, device, ModelOperator::diagonal_on_the_fly);
    ModelOperator host_a(model, dtype, device, ModelOperator::on_host);
    ModelOperator host_m(m, dtype, device, ModelOperator::on_host);
    bool finite = true;
    host_a.after = host_m.after = [&](const Values& input, Values&) {
      finite = finite && std::isfinite(reference::norm(input));
    };
    for_each_method([&](const detail::MethodFactory& method) {
      using Pair = std::pair<ModelOperator*, ModelOperator*>;
      for (const auto& [a, each] :
           {Pair(&host_a, nullptr), {&host_a, &fused}, {&host_a, &host_m}, {&stored, &host_m}}) {
        TrialRunner runner(*a, 100, dtype, device, {method, each, 4, 200, reachable(dtype), 3});
        CHECK_CLOSE(column_of(runner.solve(b), 0, 3), expected, 20 * reachable(dtype));
        CHECK(runner.runs[0].stop == Stop::target);
        CHECK(finite);
      }
    });
  });
}

TEST_CASE("an operator that throws or gives NaN spoils only its own run") {
  on_each_device([](Device device) {
    const Dtype dtype = Dtype::float64;
    const Model model = shifted_tridiagonal(100);
    const Values b = random_values(100, dtype, 1);
    ModelOperator a(model, dtype, device, ModelOperator::on_host);
    ModelOperator m(diagonal_model(inverse_diagonal(model)), dtype, device, ModelOperator::on_host);
    for_each_method([&](const detail::MethodFactory& method) {
      TrialRunner runner(a, 100, dtype, device, {method, &m, 4, 200, 1e-10});
      const Values expected = runner.solve(b);
      CHECK(Reference(model).residual(b, expected) < 1.01e-10);
      for (ModelOperator* faulty : {&a, &m}) {
        for (const int fatal : {1, 2, 7}) {
          CAPTURE(fatal);
          int calls = 0;
          faulty->after = [&](const Values&, Values&) {
            if (++calls == fatal) throw std::domain_error("from the operator");
          };
          CHECK_ERROR(std::domain_error, runner.solve(b), "from the operator");
          CHECK(runner.solve(b) == expected);

          calls = 0;
          faulty->after = [&](const Values&, Values& y) {
            if (++calls == fatal) y[3] = NAN;
          };
          runner.solve(b);
          CHECK(runner.runs[0].stop == Stop::diverged);
          faulty->after = nullptr;
          CHECK(runner.solve(b) == expected);
        }
      }
    });
  });
}
