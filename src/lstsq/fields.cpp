#include "lstsq/fields.hpp"

#include <sparsa/dense.hpp>

#include "device/dispatch.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {

FitFields::FitFields(const LstsqProblem& problem, const Fit& fit) : scales_(fit.scaled_x()) {
  const Device device = problem.a.device();
  const auto columns = static_cast<int>(scales_.view.cols);
  if (problem.a.matrix() == nullptr) {
    largest_ = combine(problem.norms().all, scales_, 0, scales_);
    return;
  }
  const Matrix& a = matrix_of(*problem.a.matrix());
  const Matrix& adjoint = matrix_of(*problem.adjoint.matrix());
  const Block terms(device, scales_.view.dtype, a.rows(), columns);
  const Block inverses(device, Dtype::float64, a.cols(), columns);
  row_ratios_ = Block(device, Dtype::float64, a.rows(), columns);
  with_scalar(a.dtype, [&]<class T>(T) {
    using W = kernels::Wide<T>;
    using Product = kernels::MagnitudeProduct<T>;
    sweep(device, a.pattern->row_extent(columns),
          Product{a.ref<T>(), scales_.as<W>(), elements<W>(fit.b()), kernels::RowFactors{},
                  terms.as<W>(), elements<W>(fit.residual()), row_ratios_.as<double>()});
    sweep(device, adjoint.pattern->row_extent(columns),
          Product{adjoint.ref<T>(), terms.as<W>(), nullptr, problem.weights(), scales_.as<W>(),
                  nullptr, inverses.as<double>()});
  });
  largest_ = sizes_of(scales_);
  inverses_ = sizes_of(inverses);
}

double FitFields::range(Index column) const {
  if (inverses_.empty()) return range_of_fields(column);
  return std::max(1.0, largest(column) * inverses_[column].largest);
}

double FitFields::range_of_fields(Index column) const {
  constexpr int gap = 5;
  constexpr int zero = 1100;
  std::array<bool, std::size_t{2} * zero> occurs{};
  for (const Scalar scale : to_std_vector<Scalar>(scales_.view.columns(column))) {
    const double size = std::max(std::abs(scale.real()), std::abs(scale.imag()));
    if (size > 0 && std::isfinite(size)) occurs[zero + std::ilogb(size)] = true;
  }
  int top = 0;
  for (int exponent = 0; exponent < std::ssize(occurs); ++exponent) {
    if (occurs[exponent] && (top == 0 || exponent <= top + gap)) top = exponent;
  }
  return top == 0 ? 1 : std::max(1.0, std::scalbn(largest(column), zero - top - 1));
}

double FitFields::row_backward_error(Index column) const {
  return row_ratios_.buffer ? sizes_of(row_ratios_)[column].largest : 1;
}

}  // namespace sparsa::detail
