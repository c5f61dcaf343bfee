// Solving with the transpose and the adjoint.
#include "solver_models.hpp"

TEST_SUITE_BEGIN("solver");

namespace {

/// Solves for `columns` known answers, and checks each residual by Eigen. Returns the iterations.
Index check_solve(Solver& solver, const Model& model, Op op, Index columns = 1) {
  INFO("op ", static_cast<int>(op), ", ", columns, " columns");
  const Reference reference(model);
  const Dtype dtype = solver.dtype();
  Dense b(model.rows, columns, dtype, solver.device());
  for (Index col = 0; col < columns; ++col) {
    const Values product = reference.times(random_values(model.rows, dtype, col), op);
    copy(make_vector(product, dtype), b.view().columns(col));
  }
  const Dense x = solver.solve(b, op);
  for (Index col = 0; col < columns; ++col) {
    const Values rhs = values_of(b.view().columns(col));
    const Values product = reference.times(values_of(x.view().columns(col)), op);
    const double residual =
        reference::norm(reference::combine(1, rhs, -1, product)) / reference::norm(rhs);
    CHECK(residual <= (is_single(dtype) ? 1.1e-5 : 1e-8));
    CHECK(std::abs(residual - solver.report().columns[col].residual) < rounding(dtype));
  }
  const Index iterations = solver.report().iterations;
  CHECK(solver.report().attempts.size() == 1);
  solver.solve(b, x, op);
  CHECK(solver.report().history.at(0) <= solver.report().tolerance);
  return iterations;
}

}  // namespace

TEST_CASE("every op takes about as many iterations, with each preconditioner, across updates") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const auto flow = [&](Scalar peclet) {
      return with_dirichlet_rows(convection(24, coefficient(peclet, dtype)), 24, 1);
    };
    for (const std::string name :
         {"none", "jacobi", "block_jacobi", "chebyshev", "ilu", "amg", "direct"}) {
      INFO(name);
      SolverOptions options{.method = "bicgstab", .preconditioner = name, .device = device.name()};
      if (name == "direct") options = {.method = name, .device = device.name()};
      Solver solver(flow(1.0 + 0.3i).csr(dtype), options);
      Index columns = 1;
      for (const Scalar peclet : {1.0 + 0.3i, 0.5 - 0.1i, 0.6 + 0.1i}) {
        const Model model = flow(peclet);
        if (peclet.real() != 1) solver.update(model.csr(dtype));
        const Index plain = check_solve(solver, model, Op::none, columns);
        for (const Op op : {Op::adjoint, Op::none, Op::transpose}) {
          CHECK(check_solve(solver, model, op, columns) <= 2 * plain + 2);
        }
        columns = 2;
      }
    }
  });
}

TEST_CASE("the adjoint of a matrix that is Hermitian beside its Dirichlet rows takes cg") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    Model model = poisson(24).scaled(1000);
    model.add(100, 101, coefficient(10i, dtype));
    model.add(101, 100, coefficient(-10i, dtype));
    const Model fixed = with_dirichlet_rows(model, 24, coefficient(500.0 + 200i, dtype));
    for (const char* name : {"jacobi", "ic", "amg"}) {
      INFO(name);
      Solver solver(model.csr(dtype), {.preconditioner = name, .device = device.name()});
      for (const Model& now : {model, fixed, model}) {
        solver.update(now.csr(dtype));
        const Index plain = check_solve(solver, now, Op::none);
        CHECK(check_solve(solver, now, Op::adjoint) <= plain + plain / 4 + 2);
        check_solve(solver, now, Op::transpose, 34);
        CHECK(solver.report().method == "cg");
      }
    }
  });
}

TEST_CASE(
    "an adjoint solve follows a change of symmetry, and is checked against the true adjoint") {
  on_each_device([](Device device) {
    Solver solver(poisson(32).csr(), {.device = device.name()});
    for (const double peclet : {1.0, 1e-13, 0.5, 0.0}) {
      solver.update(convection(32, peclet).csr());
      check_solve(solver, convection(32, peclet), Op::adjoint);
      CHECK(solver.report().method == (peclet < 0.1 ? "cg" : "bicgstab"));
    }
    // This passes for symmetric, but the answers for A and for its transpose differ.
    Solver nearly(from_rows(2, 2, {1, 0x1p-18, 0x1p-19, 1}).csr(Dtype::float32),
                  {.method = "cg", .device = device.name(), .rtol = 1e-7});
    const Values x = values_of(nearly.solve(Vector{1, 0}, Op::transpose));
    CHECK(x[1].real() / -0x1p-18 == doctest::Approx(1).epsilon(0.05));
  });
}

TEST_CASE("an adjoint solve knows what is outside its range") {
  on_each_device([](Device device) {
    // Rows sum to zero in both, and columns too on the ring.
    Model chain = neumann(100);
    for (Index row = 1; row < 100; ++row) {
      chain.add(row, row, 0.05);
      chain.add(row, row - 1, -0.05);
    }
    Model ring = chain;
    ring.add(0, 0, 0.05);
    ring.add(0, 99, -0.05);
    const Values b = centred(random_values(100, Dtype::float64, 1));
    for (const auto& [model, balanced] : {std::pair(chain, false), {ring, true}}) {
      for (const char* method : {"gmres", "direct"}) {
        INFO(method, ", balanced: ", balanced);
        Solver solver(model.csr(), {.method = method, .device = device.name(), .restart = 100});
        const Values x = values_of(solver.solve(make_vector(b), Op::adjoint));
        CHECK_CLOSE(Reference(model).times(x, Op::adjoint), b, 1e-7);
        if (balanced) CHECK_CLOSE(x, centred(x), 1e-12);

        const Vector off = make_vector(reference::combine(1, b, 1, Values(100, 1)));
        const auto error = failure_of([&] { solver.solve(off, Op::adjoint); });
        CHECK(error.report().reason == "inconsistent");
        CHECK_CLOSE(Reference(model).times(values_of(error.x()), Op::adjoint), b, 1e-6);
      }
    }
  });
}

TEST_CASE("an adjoint solve uses the adjoints of the caller's operators, and needs them") {
  on_each_device([](Device device) {
    const Model model = convection(8, 1.0 + 0.5i);
    const Csr a = model.csr(Dtype::complex128, device);
    const auto times = [&](Op op) {
      return [&a, op](ConstView x, View y) { spmm(1, a, x, 0, y, {.op = op}); };
    };
    Solver whole(LinearOperator(64, 64, a.dtype(), device, times(Op::none), times(Op::adjoint)));
    for (const Op op : all_ops) check_solve(whole, model, op);

    const LinearOperator one_way(64, a.dtype(), device, times(Op::none));
    Solver of_operator(one_way);
    CHECK_ERROR(ValueError, of_operator.solve(Vector::ones(64), Op::adjoint), "adjoint");
    check_solve(of_operator, model, Op::none);
    Solver preconditioned(a, {.preconditioner = one_way});
    CHECK_ERROR(ValueError, preconditioned.solve(Vector::ones(64), Op::transpose),
                "adjoint of the preconditioner");
  });
}

TEST_CASE("an observer of a transposed solve sees the iterates of that system") {
  on_each_device([](Device device) {
    Solver solver(convection(8, 1.0 + 0.5i).csr(Dtype::complex128),
                  {.preconditioner = "jacobi", .device = device.name()});
    Values latest;
    solver.observe([&](const Progress&, ConstView x) { latest = values_of(x); });
    const Vector x = solver.solve(Vector::ones(64), Op::transpose);
    CHECK_CLOSE(x, latest, 1e-6);
  });
}

TEST_CASE("an empty system has an adjoint") {
  on_each_device([](Device device) {
    Solver solver(Model{}.csr(), {.device = device.name()});
    CHECK(solver.solve(Vector(0), Op::adjoint).size() == 0);
  });
}
