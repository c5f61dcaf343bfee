// Preconditioners that are made of others.
#include "solver_models.hpp"

TEST_SUITE_BEGIN("tree");

TEST_CASE("nested solvers solve, and their report repeats the solve") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = poisson(6);
    const Csr a = model.csr(dtype, device);
    const Values right = random_values(36, dtype, 1);
    const Vector b = a * make_vector(right, dtype, device);
    const Preconditioner shared = preconditioner(a, "jacobi");
    for (const char* method : {"cg", "bicgstab", "gmres", "minres"}) {
      INFO(std::string(method));
      const Node steps("solver", {{"method", method}, {"maxiter", 3}, {"preconditioner", shared}});
      const Node smoother("chebyshev", {{"degree", 2}});
      Solver solver(a, {.method = "gmres",
                        .tree = Node("product", {{"parts", Node::list({smoother, steps})}})});
      Vector x(36, dtype, device);
      const Report report = solver.solve_into(b, x);
      CHECK_CLOSE(x, right, is_single(dtype) ? 1e-4 : 1e-7);
      CHECK(report.iterations < 20);
      CHECK(Solver(a, {.method = report.method, .tree = report.tree}).solve_into(b, x).history ==
            report.history);
    }
  });
}

TEST_CASE("a solver and a factorisation are nodes, which outlive them") {
  on_each_device([](Device device) {
    const Csr a = tridiagonal(3).csr(Dtype::float64, device);
    for (const Node& node : {Node(Factorization(a).as_operator()), Node(Solver(a).as_operator()),
                             Node(Solver(a, {.method = "cg", .maxiter = 3}).as_operator())}) {
      const Node twice("sum", {{"parts", Node::list({node, node})}});
      CHECK_CLOSE(preconditioner(a, "", {.tree = twice}).apply(Vector{1, 0, 1}), {2, 2, 2});
    }
  });
}

TEST_CASE("dotted keys make the tree that a Node does") {
  SolverOptions options;
  options.set("preconditioner.parts.1.degree", "3");
  options.set("preconditioner.parts.1.type", "chebyshev");
  options.set("preconditioner.parts.0", "ilu");
  const Csr a = tridiagonal(3).csr();
  CHECK_ERROR(ValueError, Solver(a, options), "preconditioner.type is missing");
  options.set("preconditioner.type", "sum");
  const Node same("sum", {{"parts", Node::list({"ilu", Node("chebyshev", {{"degree", 3}})})}});
  CHECK(Solver(a, options).report().tree.text() == same.text());
  CHECK(same.text() ==
        "preconditioner.type=sum\npreconditioner.parts.0=ilu\npreconditioner.parts.1=chebyshev\n"
        "preconditioner.parts.1.degree=3\n");
  CHECK_ERROR(ValueError, Solver(a, {.preconditioner = "amg", .tree = same}), "only one");
  CHECK_ERROR(ValueError, BatchSolver(a, {.tree = same}), "no preconditioner");
}

TEST_SUITE_END();
