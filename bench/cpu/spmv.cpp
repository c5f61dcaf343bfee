// y = A x against Eigen.
#include "cpu/eigen_problem.hpp"
#include "support/compare_spmv.hpp"

void bench::run(Context& context) {
  SpmvComparison comparison(context, sparsa::Device::cpu(), "Eigen");
  context.for_each_problem([&](const Problem& problem) {
    const EigenProblem eigen(problem);
    Eigen::VectorXd y(problem.rows);
    comparison.measure(
        problem, [&] { y.noalias() = eigen.a * eigen.rhs; },
        [&] { return std::vector<double>(y.begin(), y.end()); });
  });
  comparison.print_means();
}
