#include "cpp/common.hpp"

TEST_SUITE_BEGIN("solver");

TEST_CASE("an observer sees each iterate, and changes none") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = poisson(9);
    const Reference reference(model);
    const Values rhs = random_values(model.rows, dtype, 1);
    const Vector b = make_vector(rhs, dtype, device);
    const Vector x0 = make_vector(random_values(model.rows, dtype, 2), dtype, device);
    for (const std::string method : {"cg", "minres", "bicgstab", "gmres"}) {
      for (const std::string preconditioner : {"none", "chebyshev"}) {
        CAPTURE(method);
        CAPTURE(preconditioner);
        Solver solver(model.csr(dtype, device), {.method = method,
                                                 .preconditioner = preconditioner,
                                                 .device = device.name(),
                                                 .rtol = 1e-3,
                                                 .restart = 4,
                                                 .verify = "residual",
                                                 .deflation = 0});
        const Vector unobserved = solver.solve(b, x0);
        Index seen = 0;
        Values last;
        solver.observe([&](const Progress& now, ConstView x) {
          CHECK(now.iterations == ++seen);
          last = values_of(x);
          if (method == "gmres" && seen % 4 != 0) return;
          CHECK(reference.residual(rhs, last) ==
                doctest::Approx(now.residual).scale(0).epsilon(0.02));
        });
        CHECK(same_bits(solver.solve(b, x0), unobserved));
        CHECK(seen == solver.report().iterations);
        CHECK(last == values_of(unobserved));

        solver.observe(nullptr);
        solver.solve(b);
        CHECK(last == values_of(unobserved));
      }
    }
  });
}

TEST_CASE("an observer's exception leaves the solver usable") {
  on_each_device([](Device device) {
    Solver solver(poisson(9).csr(), {.method = "cg", .device = device.name()});
    const Vector b = Vector::ones(81);
    solver.observe([&](const Progress&, ConstView) { solver.observe(nullptr); });
    CHECK_ERROR(ValueError, solver.solve(b), "cannot be used from its own");
    solver.observe(nullptr);
    CHECK(Reference(poisson(9)).residual(values_of(b), values_of(solver.solve(b))) <= 1e-8);
  });
}
