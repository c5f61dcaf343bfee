// A caller's operator in place of the matrix or the preconditioner.
#include "solver_models.hpp"

TEST_SUITE_BEGIN("solver");

namespace {

LinearOperator operator_of(const Model& model, Dtype dtype, Device device, bool hermitian) {
  const auto multiply = [a = model.csr(dtype, device)](ConstView x, View y) {
    for (Index col = 0; col < x.cols; ++col) spmv(1, a, x.columns(col), 0, y.columns(col));
  };
  return {model.rows, dtype, device, multiply, hermitian};
}

}  // namespace

TEST_CASE("each Krylov method takes operators, and matches its run on the matrix") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Dense b = make_dense(100, 2, random_values(200, dtype, 1), dtype);
    for (const std::string method : {"cg", "minres", "bicgstab", "gmres"}) {
      const bool hermitian = method == "cg" || method == "minres";
      const Model model = hermitian ? poisson(10).scaled(-1) : convection(10, 2);
      const Csr a = model.csr(dtype);
      for (const std::string kind : {"none", "chebyshev"}) {
        INFO(method, " with ", kind);
        SolverOptions options{.method = method,
                              .preconditioner = kind,
                              .device = device.name(),
                              .verify = "residual"};
        Solver stored(a, options);
        const Values expected = values_of(stored.solve(b));
        if (kind != "none") options.preconditioner = preconditioner(a, kind, options);
        Solver solver(operator_of(model, dtype, device, false), options);
        const Dense x = solver.solve(b);
        CHECK_CLOSE(x, expected, is_single(dtype) ? 1e-3 : 1e-6);
        CHECK(std::abs(solver.report().iterations - stored.report().iterations) <= 4);
        CHECK(Reference(model).residual(values_of(b.view().columns(1)),
                                        values_of(x.view().columns(1))) <=
              (is_single(dtype) ? 1.1e-5 : 1.001e-8));
      }
    }
  });
}

TEST_CASE("auto believes what an operator says of itself, and recovers where that misleads") {
  const Values b = random_values(100, Dtype::float64, 1);
  on_each_device([&](Device device) {
    const auto methods_for = [&](const Model& model, bool hermitian) {
      Solver solver(operator_of(model, Dtype::float64, device, hermitian));
      CHECK(Reference(model).residual(b, values_of(solver.solve(make_vector(b)))) <= 1.001e-8);
      std::string methods;
      for (const Attempt& attempt : solver.report().attempts) methods += attempt.method + " ";
      return methods;
    };
    CHECK(methods_for(poisson(10), true) == "cg ");
    CHECK(methods_for(poisson(10), false) == "bicgstab ");
    CHECK(methods_for(shifted(poisson(10), -1), true) == "cg minres ");
    CHECK(methods_for(convection(10, 5), true).ends_with("gmres "));
  });
}

TEST_CASE("success is judged by the operator's product with the answer") {
  on_each_device([](Device device) {
    // Not linear, so that a method's own residual falls while the true one does not.
    const LinearOperator exact = operator_of(poisson(8), Dtype::float64, device, true);
    const auto warped = [&](ConstView x, View y) {
      exact.apply_into(x, y);
      if (nrm2(y) > 4) scal(4 / nrm2(y), y);
    };
    for (const char* method : {"cg", "minres", "bicgstab", "gmres"}) {
      const auto error = failure_of([&] {
        solve({64, Dtype::float64, device, warped}, Vector::ones(64), {.method = method});
      });
      CHECK(error.report().residual >= 0.499);
    }
    Solver single(operator_of(poisson(100), Dtype::float32, device, true));
    single.solve(Vector::ones(10'000));
    CHECK(single.report().reason == "precision_limit");
  });
}

TEST_CASE("an exception from an operator reaches the caller, and leaves the solver usable") {
  const Model model = poisson(6);
  const Values b = random_values(36, Dtype::float64, 1);
  const Values expected = Reference(model).solve(b);
  on_each_device([&](Device device) {
    int calls_left = 0;
    const auto fragile = [&](const Model& inner) {
      const auto apply = [&calls_left, sound = operator_of(inner, Dtype::float64, device, true)](
                             ConstView x, View y) {
        if (calls_left-- == 0) throw std::out_of_range("from the operator");
        sound.apply_into(x, y);
      };
      return LinearOperator(36, Dtype::float64, device, apply, true);
    };
    for (const char* method : {"cg", "minres", "bicgstab", "gmres"}) {
      Solver solver(fragile(model),
                    {.method = method, .preconditioner = fragile(banded(36, 36, {0}, {0.25}))});
      for (int calls : {0, 1, 2, 3, 4, 11}) {
        calls_left = calls;
        CHECK_ERROR(std::out_of_range, solver.solve(make_vector(b)), "from the operator");
        CHECK_CLOSE(solver.solve(make_vector(b)), expected, 1e-6);
      }
    }
  });
}

TEST_CASE("what an operator cannot do is refused") {
  on_each_device([](Device device) {
    const LinearOperator a = operator_of(tridiagonal(3), Dtype::float64, device, true);
    const auto nothing = [](ConstView, View) {};
    CHECK_ERROR(ValueError, LinearOperator(-1, Dtype::float64, device, nothing), "-1");
    CHECK_ERROR(ValueError, LinearOperator(3, Dtype::float64, device, nullptr), "function");
    CHECK_ERROR(TypeError, LinearOperator(3, Dtype::int32, device, nothing), "int32");
    CHECK_ERROR(ValueError, Solver(a, {.method = "direct"}), "direct", "entries");
    CHECK_ERROR(ValueError, Solver(a, {.preconditioner = "ilu"}), "ilu", "entries");
    CHECK_ERROR(ValueError, Solver(a, {.nullspace = "constant"}), "nullspace");
    CHECK_ERROR(ValueError, Solver(a).update(Reals{}), "operator");
    CHECK_ERROR(ValueError, solve(a, Vector(4)), "4", "3");
    CHECK_ERROR(ValueError, Solver(tridiagonal(4).csr(), {.preconditioner = a}), "3 rows", "4");
    CHECK_ERROR(TypeError, Solver(tridiagonal(3).csr(Dtype::float32), {.preconditioner = a}),
                "float64", "float32");
    CHECK(solve({0, Dtype::float64, device, nothing}, Vector()).size() == 0);

    const auto spoil = [](ConstView, View y) { copy(Reals(3, not_a_number), y); };
    const auto error = failure_of([&] { solve({3, Dtype::float64, device, spoil}, {1, 2, 3}); });
    CHECK_ERROR(ConvergenceError, throw error, "operator", "finite");
    CHECK_CLOSE(error.x(), {0, 0, 0}, 0);
  });
}

TEST_SUITE_END();

TEST_CASE("an operator may be rectangular and have an adjoint, but not in a solver") {
  on_each_device([](Device device) {
    // x -> (x, 2 x), and its adjoint.
    const auto spread = [](ConstView x, View y) {
      copy(x, y.transposed().columns(0).transposed());
      copy(x, y.transposed().columns(1).transposed());
      scal(2, y.transposed().columns(1));
    };
    const auto gather = [](ConstView x, View y) {
      copy(x.transposed().columns(0), y);
      axpy(2, x.transposed().columns(1), y);
    };
    const LinearOperator a(2, 1, Dtype::float64, device, spread, gather);
    Vector one = make_vector({3}).to(device);
    Vector two = make_vector({0, 0}).to(device);
    a.apply_into(one, two);
    CHECK_CLOSE(values_of(two), (Values{3, 6}), 0);
    a.adjoint().apply_into(two, one);
    CHECK_CLOSE(values_of(one), Values{15}, 0);
    CHECK(a.adjoint().adjoint().rows() == 2);

    using doctest::Contains;
    CHECK_THROWS_WITH_AS(a.apply_into(one, one), Contains("the product is 2 x 1"), ValueError);
    CHECK_THROWS_WITH_AS(LinearOperator(2, 1, Dtype::float64, device, spread).adjoint(),
                         Contains("no adjoint"), ValueError);
    CHECK_THROWS_WITH_AS(Solver{a}, Contains("must be square, not 2 x 1"), ValueError);
    CHECK_THROWS_WITH_AS(Solver(tridiagonal(2).csr(Dtype::float64), {.preconditioner = a}),
                         Contains("preconditioner must be square"), ValueError);
    CHECK(LinearOperator(1, Dtype::float64, device, gather, true).has_adjoint());
  });
}
