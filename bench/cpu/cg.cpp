// Jacobi-CG against Eigen's ConjugateGradient.
#include <Eigen/IterativeLinearSolvers>

#include "cpu/eigen_problem.hpp"
#include "support/compare_cg.hpp"

void bench::run(Context& context) {
  CgComparison comparison(context, sparsa::Device::cpu(), "Eigen", 50);
  context.for_each_problem([&](const Problem& problem) {
    const EigenProblem eigen(problem);
    // Lower|Upper makes it use the threaded product. Its default preconditioner is Jacobi.
    Eigen::ConjugateGradient<EigenProblem::Matrix, Eigen::Lower | Eigen::Upper> solver(eigen.a);
    solver.setTolerance(0);
    Eigen::VectorXd x(problem.rows);
    comparison.measure(
        problem, [&](sparsa::Index count) { x = solver.setMaxIterations(count).solve(eigen.rhs); },
        [&] { return std::vector<double>(x.begin(), x.end()); });
  });
  comparison.print_means();
}
