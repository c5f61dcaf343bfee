// sparsa's y = A x beside a baseline's, on either back end.
#pragma once

#include "support/harness.hpp"

namespace bench {

class SpmvComparison {
 public:
  SpmvComparison(Context& context, sparsa::Device device, const std::string& baseline_name);

  /// `multiply` computes A times `problem.rhs`, and `result` fetches that to the host.
  void measure(const Problem& problem, const std::function<void()>& multiply,
               const std::function<std::vector<double>()>& result);
  void print_means() const { table_.print_means(); }

 private:
  Context& context_;
  sparsa::Device device_;
  Table table_;
};

}  // namespace bench
