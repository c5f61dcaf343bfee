// sparsa's Jacobi-CG beside a baseline's, per iteration, on either back end.
#pragma once

#include "support/harness.hpp"

namespace bench {

/// "Whole" is a call of Solver::solve_into, stop tests and final residual check included, divided
/// by its iterations. "Marginal" is the cost of one more iteration, from a solve of half as many.
class CgComparison {
 public:
  CgComparison(Context& context, sparsa::Device device, const std::string& baseline_name,
               sparsa::Index iterations);

  /// `iterate` runs that many iterations on `problem.rhs` from zero, and `result` fetches the
  /// iterate to the host.
  void measure(const Problem& problem, const std::function<void(sparsa::Index)>& iterate,
               const std::function<std::vector<double>()>& result);
  void print_means() const { table_.print_means(); }

 private:
  Context& context_;
  sparsa::Device device_;
  sparsa::Index iterations_;
  Table table_;
};

}  // namespace bench
