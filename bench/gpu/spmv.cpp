// y = A x against cusparseSpMV.
#include "gpu/vendor/vendor.hpp"
#include "support/compare_spmv.hpp"

void bench::run(Context& context) {
  SpmvComparison comparison(context, sparsa::Device("cuda"), "cuSPARSE");
  context.for_each_problem([&](const Problem& problem) {
    const vendor::Array<double> x(problem.rhs);
    vendor::Array<double> y(problem.rows);
    const vendor::Spmv multiply(problem, x, y);
    comparison.measure(problem, std::cref(multiply), [&] { return y.to_host(); });
  });
  comparison.print_means();
}
