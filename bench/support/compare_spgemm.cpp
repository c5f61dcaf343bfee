#include "support/compare_spgemm.hpp"

#include <algorithm>

namespace bench {

using namespace sparsa;

namespace {

double difference(Context& context, const Problem& problem, const Csr& a, const Csr& c,
                  const Problem& expected) {
  if (expected.offsets.empty()) {
    const Vector x = Vector(problem.rhs).to(a.device());
    return context.compare(problem, c * x, to_std_vector<double>(a * (a * x)), 1e-12);
  }
  if (!std::ranges::equal(to_std_vector<Index>(c.offsets()), expected.offsets) ||
      to_std_vector<int>(c.columns()) != expected.columns) {
    return context.disagree(problem);
  }
  return context.compare(problem, c.values(), expected.values, 1e-12);
}

}  // namespace

double warm_seconds(Device device, const std::function<void()>& work) {
  const double first = seconds(device, work);
  if (first > 1) return seconds(device, work);
  return median({seconds(device, work), seconds(device, work), seconds(device, work)});
}

ProductFigures measure_square(Context& context, const Problem& problem, const Csr& a,
                              const Problem& expected) {
  const double whole = warm_seconds(a.device(), [&] { spgemm(a, a); });
  const ProductPlan plan(a, a);
  const double values = warm_seconds(a.device(), [&] { plan.compute(a, a); });
  const Csr c = a * a;
  return {whole, values, static_cast<double>(12 * c.nnz() + 8 * (c.rows() + 1)),
          difference(context, problem, a, c, expected)};
}

}  // namespace bench
