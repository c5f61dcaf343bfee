#include "support/compare_cg.hpp"

namespace bench {

using namespace sparsa;

namespace {

Solver capped_solver(const Csr& a, Index iterations) {
  return Solver(a, {.method = "cg",
                    .preconditioner = "jacobi",
                    .device = a.device().name(),
                    .rtol = 1e-12,
                    .maxiter = iterations});
}

// Returns the iterations made: the cap, unless a small problem converges before it.
Index solve_to_cap(Solver& solver, const Vector& b, Vector& x) {
  try {
    return solver.solve_into(b, x).iterations;
  } catch (const ConvergenceError& error) {
    return error.report().iterations;
  }
}

}  // namespace

CgComparison::CgComparison(Context& context, Device device, const std::string& baseline_name,
                           Index iterations)
    : context_(context),
      device_(device),
      iterations_(iterations),
      table_(context.title("Jacobi-CG, time per iteration", device),
             {{"Rows", "%.0f"},
              {"Iterations", "%.0f"},
              {baseline_name + ", µs"},
              {"sparsa whole, µs"},
              {"Speed-up, whole", "%.2f", true},
              {"sparsa marginal, µs"},
              {"Speed-up, marginal", "%.2f", true},
              {"Set-up, ms"},
              {"Difference", "%.0e"}}) {}

void CgComparison::measure(const Problem& problem, const std::function<void(Index)>& iterate,
                           const std::function<std::vector<double>()>& result) {
  const Csr a = problem.csr(device_);
  const Vector b = Vector(problem.rhs).to(device_);
  Vector x(a.rows(), Dtype::float64, device_);
  Solver full = capped_solver(a, iterations_);
  const Index count = solve_to_cap(full, b, x);
  const Index half_count = count / 2;
  Solver half = capped_solver(a, half_count);

  const auto times = race(device_, device_.is_cpu() ? 3 : 7, 1,
                          {[&] { iterate(count); }, [&] { solve_to_cap(half, b, x); },
                           [&] { solve_to_cap(full, b, x); }});

  const double baseline = times[0] / static_cast<double>(count);
  const double whole = times[2] / static_cast<double>(count);
  const double marginal = (times[2] - times[1]) / static_cast<double>(count - half_count);
  // CG magnifies the differences in rounding between two orders of summation.
  const double difference = context_.compare(problem, x, result(), 1e-5);
  table_.add(problem.name, {static_cast<double>(a.rows()), static_cast<double>(count),
                            1e6 * baseline, 1e6 * whole, baseline / whole, 1e6 * marginal,
                            baseline / marginal, 1e3 * full.report().setup_seconds, difference});
}

}  // namespace bench
