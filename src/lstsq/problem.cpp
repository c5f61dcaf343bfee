#include "lstsq/problem.hpp"

#include "device/dispatch.hpp"
#include "device/message.hpp"
#include "matrix/combine.hpp"
#include "matrix/sparse_data.hpp"
#include "solve/penalty_rows.hpp"

namespace sparsa::detail {
namespace {

MatrixOrOperator adjoint_of(const MatrixOrOperator& given) {
  return std::visit([](const auto& a) -> MatrixOrOperator { return a.adjoint(); }, given);
}

/// Of the norms of the rows, each with `damp` beside it, and of 1 over them.
struct Largest {
  double norm;
  double weight;
};

Largest measure_rows(const Csr& given, double damp, const Buffer& norms, const Buffer& weights) {
  const Matrix& a = matrix_of(given);
  return with_scalar(a.dtype, [&]<class T>(T) -> Largest {
    using Measure = kernels::MeasureColumns<T>;
    const auto found = reduce(a.device(), a.pattern->row_extent(),
                              Measure{a.ref<T>(), damp, norms.as<double>(), weights.as<double>()});
    return {found.value[Measure::largest_norm], found.value[Measure::largest_weight]};
  });
}

}  // namespace

LstsqProblem::LstsqProblem(const MatrixOrOperator& given, Dtype dtype, double damp)
    : a(given, dtype), adjoint(adjoint_of(given), dtype), damp(damp) {
  if (a.matrix() == nullptr) {
    const auto [v, product] = a.probe();
    largest_norm_ = std::hypot(norm_of(product) / norm_of(v), damp);
    largest_weight_ = kernels::over(1, largest_norm_);
    return;
  }
  norms_ = Buffer::of<double>(a.device(), a.cols());
  weights_ = Buffer::of<double>(a.device(), a.cols());
  const Largest largest = measure_rows(*adjoint.matrix(), damp, norms_, weights_);
  largest_norm_ = largest.norm;
  largest_weight_ = largest.weight;
  if (!std::isfinite(largest_norm_)) fail("the norm of a column of the matrix overflows");
}

void LstsqProblem::check_adjoint() {
  if (a.matrix() != nullptr) return;
  // With u = A v / |A v| and w = A^H u / |A v|, <v, w> is 1. |w + s v|^2 - |w - s v|^2 gives it.
  const auto [v, u] = a.probe();
  const double stretch = norm_of(u);
  if (stretch == 0) return;
  const Block w(a.device(), v.view.dtype, a.cols());
  scale_each({1 / stretch}, u);
  adjoint.apply(u, w);
  const double s = 1 / std::pow(norm_of(v), 2);
  const double sum = combine(s, v, 1 / stretch, w)[0].norm;
  const double difference = combine(-2 * s, v, 1, w)[0].norm;
  // Loose, since an operator may hide an iterative solve.
  if (!(std::abs((sum * sum - difference * difference) / (4 * s) - 1) <= 1e-2)) {
    fail("the operator's adjoint product does not match its product: <A^H y, x> differs from ",
         "<y, A x>. It must multiply by the conjugate transpose");
  }
}

PenaltyRows LstsqProblem::penalty_rows() const {
  if (a.matrix() == nullptr) return {};
  const Buffer norms = Buffer::of<double>(a.device(), a.rows());
  const Buffer weights = Buffer::of<double>(a.device(), a.rows());
  const double largest = measure_rows(*a.matrix(), damp, norms, weights).norm;
  const auto threshold = penalty_threshold(
      sampled_magnitudes({norms.as<double>(), Dtype::float64, a.device(), a.rows()}), largest);
  if (!threshold) return {};
  const auto heavy = [&](const Buffer& all, Index count, double least) {
    return std::ranges::count_if(fetch(all.as<double>(), a.device(), count),
                                 [&](double norm) { return norm > least; });
  };
  // A column of very many ordinary entries may pass the threshold too.
  const double midway = std::sqrt(*threshold) * std::sqrt(largest);
  return {weights, largest / *threshold, heavy(norms, a.rows(), *threshold),
          heavy(norms_, a.cols(), midway)};
}

kernels::ColumnScaling LstsqProblem::scaling(bool by_column) const {
  if (by_column) return {weights()};
  const double all = kernels::unit_scale(largest_norm_);
  return {{nullptr, all}, 1 / all};
}

}  // namespace sparsa::detail
