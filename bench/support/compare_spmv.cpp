#include "support/compare_spmv.hpp"

namespace bench {

using namespace sparsa;

namespace {

// A matrix keeps its plan, so each try needs a new one. The first try warms the memory pool.
double plan_seconds(const Csr& a) {
  std::vector<double> times;
  for (int attempt = 0; attempt < 4; ++attempt) {
    const Csr fresh(a.rows(), a.cols(), a.values(), a.columns(), a.offsets());
    const double time = seconds(a.device(), [&] { prepare_spmv(fresh); });
    if (attempt > 0) times.push_back(time);
  }
  return median(times);
}

}  // namespace

SpmvComparison::SpmvComparison(Context& context, Device device, const std::string& baseline_name)
    : context_(context),
      device_(device),
      table_(context.title("SpMV", device), {{"Entries", "%.0f"},
                                             {baseline_name + ", µs"},
                                             {"sparsa, µs"},
                                             {"Speed-up", "%.2f", true},
                                             {"Plan, in sparsa SpMVs"},
                                             {"Plan, MB"},
                                             {"Plan / CSR bytes", "%.2f"},
                                             {"Difference", "%.0e"}}) {}

void SpmvComparison::measure(const Problem& problem, const std::function<void()>& multiply,
                             const std::function<std::vector<double>()>& result) {
  const Csr a = problem.csr(device_);
  const Vector x = Vector(problem.rhs).to(device_);
  Vector y(a.rows(), Dtype::float64, device_);
  const double planning = plan_seconds(a);
  const SpmvPlanInfo plan = prepare_spmv(a);

  const auto times =
      race(device_, 7, device_.is_cpu() ? 5 : 50, {multiply, [&] { spmv(1, a, x, 0, y); }});

  const auto entries = static_cast<double>(a.nnz());
  const auto plan_bytes = static_cast<double>(plan.bytes);
  const double csr_bytes = 12 * entries + 8 * static_cast<double>(a.rows() + 1);
  table_.add(
      problem.name + " [" + plan.route + "]",
      {entries, 1e6 * times[0], 1e6 * times[1], times[0] / times[1], planning / times[1],
       plan_bytes / 1e6, plan_bytes / csr_bytes, context_.compare(problem, y, result(), 1e-12)});
}

}  // namespace bench
