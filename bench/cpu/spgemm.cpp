// C = A A against Eigen, whose sparse product runs on one thread.
#include "cpu/eigen_problem.hpp"
#include "support/compare_spgemm.hpp"

void bench::run(Context& context) {
  const sparsa::Device device = sparsa::Device::cpu();
  Table table(context.title("A A", device), {{"Eigen, ms"},
                                             {"sparsa, ms"},
                                             {"Speed-up", "%.2f", true},
                                             {"Values only, ms"},
                                             {"Speed-up, values only", "%.2f", true},
                                             {"Result, MB", "%.0f"},
                                             {"Difference", "%.0e"}});
  context.for_each_problem([&](const Problem& problem) {
    const EigenProblem eigen(problem);
    EigenProblem::Matrix c;
    const double baseline = warm_seconds(device, [&] { c = eigen.a * eigen.a; });
    const Problem expected{.name = {},
                           .rows = c.rows(),
                           .cols = c.cols(),
                           .offsets = {c.outerIndexPtr(), c.outerIndexPtr() + c.rows() + 1},
                           .columns = {c.innerIndexPtr(), c.innerIndexPtr() + c.nonZeros()},
                           .values = {c.valuePtr(), c.valuePtr() + c.nonZeros()},
                           .rhs = {}};
    const ProductFigures ours = measure_square(context, problem, problem.csr(device), expected);
    table.add(problem.name,
              {1e3 * baseline, 1e3 * ours.whole_seconds, baseline / ours.whole_seconds,
               1e3 * ours.values_seconds, baseline / ours.values_seconds, ours.result_bytes / 1e6,
               ours.difference});
  });
  table.print_means();
}
