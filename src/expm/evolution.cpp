#include "expm/evolution.hpp"

#include <iomanip>
#include <numbers>

#include "core/message.hpp"
#include "dense/combine.hpp"
#include "device/dispatch.hpp"

namespace sparsa::detail {

using kernels::TermSize;

Evolution::Evolution(FusedOperator& a, int columns)
    : a_(a),
      vectors_(a.device(), a.dtype(), a.rows(), columns),
      sum_(a.device(), a.dtype(), a.rows(), columns),
      term_(a.device(), a.dtype(), a.rows(), columns),
      next_(a.device(), a.dtype(), a.rows(), columns),
      sizes_(Buffer::of<TermSize>(a.device(), Index{remembered} * columns).fill(0)),
      norms_(columns),
      exponents_(columns) {
  a.reserve(columns);
}

void Evolution::load(ConstView b) {
  copy_unchecked(b, vectors_);
  std::ranges::fill(exponents_, 0);
  normalise("B");
}

void Evolution::normalise(const char* name) {
  const std::vector<double> scales = unit_scales(vectors_, name);
  const std::vector<ColumnSize> sizes = scale_each(scales, vectors_);
  for (int c = 0; c < columns(); ++c) {
    norms_[c] = sizes[c].norm;
    exponents_[c] = norms_[c] > 0 ? exponents_[c] - std::logb(scales[c]) : 0;
    if (exponents_[c] >= std::numeric_limits<double>::max_exponent) overflow();
  }
}

void Evolution::overflow() const { fail("exp(t A) B overflows ", name_of(a_.dtype())); }

void Evolution::store(View x) {
  std::vector<kernels::ColumnFactors> factors(columns());
  for (int c = 0; c < columns(); ++c) factors[c] = {std::exp2(exponents_[c]), 0};
  for (const ColumnSize& size : combine(factors, vectors_, sum_)) {
    if (!std::isfinite(size.largest)) overflow();
  }
  copy_unchecked(sum_, x);
}

void Evolution::begin(Scalar logarithm, Scalar weight) {
  exponent_ = std::round(logarithm.real() / std::numbers::ln2);
  // Clamp: at exponents so large that the fraction is lost, the result is zero or overflows.
  const double rest = std::clamp(logarithm.real() - exponent_ * std::numbers::ln2, -1.0, 1.0);
  fraction_ = std::polar(std::exp(rest), logarithm.imag());
  first_weight_ = weight;
  terms_ = 0;
  copy_unchecked(vectors_, sum_);
  copy_unchecked(vectors_, term_);
}

void Evolution::add(const Term& term) {
  const Scalar carried = terms_ == 0 ? fraction_ * first_weight_ : 1;
  TermSize* sizes = sizes_.as<TermSize>() + terms_ % remembered * columns();
  with_scalar(a_.dtype(), [&]<class T>(T) {
    using W = kernels::Wide<T>;
    a_.multiply(term_, kernels::SeriesStep<T>{to_kernel<W>(term.shift), to_kernel<W>(term.factor),
                                              to_kernel<W>(carried),
                                              to_kernel<W>(fraction_ * term.weight), term.recurs,
                                              term_.as<T>(), next_.as<T>(), sum_.as<T>(), sizes});
  });
  std::swap(term_, next_);
  ++terms_;
}

std::vector<TermSize> Evolution::term_sizes() const {
  return fetch(sizes_.as<TermSize>(), a_.device(), Index{remembered} * columns());
}

std::vector<TermSize> Evolution::latest_sizes() const {
  return fetch(sizes_.as<TermSize>() + (terms_ - 1) % remembered * columns(), a_.device(),
               columns());
}

void Evolution::accept() {
  std::swap(vectors_, sum_);
  for (double& exponent : exponents_) exponent += exponent_;
  normalise("a product with the operator");
}

double Horizon::farthest() const {
  return std::abs(std::ranges::max(times, {}, [](Scalar t) { return std::abs(t); }));
}

void Horizon::afford(double products, const char* advice) const {
  if (products <= static_cast<double>(max_products)) return;
  fail("t A is too large: exp(t A) B would take about ", std::setprecision(2), products,
       " products with A, and max_products is ", max_products, advice);
}

}  // namespace sparsa::detail
