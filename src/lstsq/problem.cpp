#include "lstsq/problem.hpp"

#include "core/message.hpp"
#include "dense/combine.hpp"
#include "dense/wide_blocks.hpp"
#include "device/dispatch.hpp"
#include "lstsq/entries.hpp"
#include "sparse/sparse_data.hpp"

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

double spread_of(Largest found, double damp) {
  const double least = kernels::over(1, found.weight);
  return std::max(1.0, kernels::over(std::hypot(found.norm, damp), std::hypot(least, damp)));
}

/// From the largest of a few products with vectors that look random.
LstsqRows estimate_rows(FusedOperator& a, double damp) {
  constexpr int samples = 3;
  const Block v(a.device(), widened(a.dtype()), a.cols());
  std::vector<double> sizes(a.rows());
  for (int sample = 1; sample <= samples; ++sample) {
    fill_hashed(v, sample);
    const std::vector<Scalar> product = repeatable_product(a, v);
    for (Index i = 0; i < a.rows(); ++i) sizes[i] = std::max(sizes[i], std::abs(product[i]));
  }
  Largest found{0, 0};
  for (double& size : sizes) {
    found.norm = std::max(found.norm, size);
    size = kernels::over(1, size);
    found.weight = std::max(found.weight, size);
  }
  const Buffer weights = Buffer::of<double>(a.device(), a.rows());
  copy_bytes(weights.as(), a.device(), sizes.data(), Device(), a.rows() * Index{sizeof(double)});
  // The spread that sampling noise alone would give to rows of equal norm.
  const double chance = 2 * std::pow(static_cast<double>(a.rows()), 1.0 / samples);
  return {weights, found.norm, std::max(1.0, spread_of(found, damp) / chance)};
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

double LstsqProblem::column_spread() {
  if (a.matrix() != nullptr) return spread();
  if (!column_spread_) column_spread_ = estimate_rows(adjoint, damp).spread;
  return *column_spread_;
}

const LstsqRows& LstsqProblem::rows() {
  if (rows_) return *rows_;
  if (a.matrix() == nullptr) return rows_.emplace(estimate_rows(a, damp));
  const Buffer norms = Buffer::of<double>(a.device(), a.rows());
  const Buffer weights = Buffer::of<double>(a.device(), a.rows());
  const Largest found = measure_rows(*a.matrix(), 0, norms, weights);
  return rows_.emplace(LstsqRows{weights, found.norm, spread_of(found, damp)});
}

Index LstsqProblem::iteration_limit(std::optional<Index> stated) const {
  return stated.value_or(std::max<Index>(100000, 10 * std::min(a.rows(), a.cols())));
}

double LstsqProblem::iteration_work() const {
  const Index lines = a.rows() + a.cols();
  const Index entries = a.matrix() != nullptr ? a.matrix()->nnz() : 10 * lines;
  return static_cast<double>((2 * entries + 5 * lines) * (is_complex(a.dtype()) ? 2 : 1));
}

double LstsqProblem::iteration_seconds() const {
  const bool on_cpu = a.device().is_cpu();
  const double launches = a.matrix() == nullptr ? 1e-4 : on_cpu ? 3e-6 : 2e-5;
  return launches + iteration_work() * (on_cpu ? 0.8e-9 : 5e-12);
}

kernels::ColumnScaling LstsqProblem::scaling(bool by_column) const {
  if (by_column) return {weights()};
  const double all = kernels::unit_scale(largest_norm_);
  return {{nullptr, all}, 1 / all};
}

}  // namespace sparsa::detail
