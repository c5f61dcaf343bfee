#include <sparsa/spgemm.hpp>

#include "core/message.hpp"
#include "dense/views.hpp"
#include "device/backend.hpp"
#include "sparse/operands.hpp"
#include "sparse/sparse_data.hpp"
#include "sparse/spgemm/product.hpp"
#include "sparse/spgemm/vendor.hpp"

namespace sparsa {

using namespace detail;

namespace {

void check_factors(const Csr& left, const char* left_name, const Csr& right,
                   const char* right_name) {
  if (left.cols() != right.rows()) {
    fail("cannot multiply ", left_name, ", which is ", shape_text(left.rows(), left.cols()),
         ", by ", right_name, ", which is ", shape_text(right.rows(), right.cols()),
         ": the first must have as many columns as the second has rows");
  }
  check_same_kind(left, left_name, right, right_name);
}

void check_factors(const Csr& r, const Csr& a, const Csr& p) {
  check_factors(r, "R", a, "A");
  check_factors(a, "A", p, "P");
}

}  // namespace

Csr spgemm(const Csr& a, const Csr& b, Algorithm algorithm) {
  check_factors(a, "A", b, "B");
  const bool by_vendor = algorithm == Algorithm::vendor && has_vendor(a.device());
  return make_csr(by_vendor ? vendor_product(matrix_of(a), matrix_of(b))
                            : multiply(matrix_of(a), matrix_of(b)));
}

Csr operator*(const Csr& a, const Csr& b) { return spgemm(a, b); }

Csr triple_product(const Csr& r, const Csr& a, const Csr& p) {
  check_factors(r, a, p);
  return make_csr(multiply(matrix_of(r), multiply(matrix_of(a), matrix_of(p))));
}

struct ProductPlan::State {
  State(PatternPtr left, PatternPtr right)
      : a(std::move(left)), b(std::move(right)), inner(*a, *b) {}

  PatternPtr a;
  PatternPtr b;
  Product inner;
  /// Only for R (A B).
  PatternPtr r;
  std::optional<Product> outer;
};

ProductPlan::ProductPlan(const Csr& a, const Csr& b) {
  check_factors(a, "A", b, "B");
  state_ = std::make_shared<State>(matrix_of(a).pattern, matrix_of(b).pattern);
}

ProductPlan::ProductPlan(const Csr& r, const Csr& a, const Csr& p) {
  check_factors(r, a, p);
  auto state = std::make_shared<State>(matrix_of(a).pattern, matrix_of(p).pattern);
  state->r = matrix_of(r).pattern;
  state->outer.emplace(*state->r, *state->inner.pattern());
  state_ = std::move(state);
}

Csr ProductPlan::compute(const Csr& a, const Csr& b) const {
  if (state_->outer) fail("the plan is for three matrices, R A P, but two were given");
  check_planned(*state_->a, a, "A");
  check_planned(*state_->b, b, "B");
  check_same_kind(a, "A", b, "B");
  return make_csr(state_->inner.compute(matrix_of(a), matrix_of(b)));
}

Csr ProductPlan::compute(const Csr& r, const Csr& a, const Csr& p) const {
  const State& state = *state_;
  if (!state.outer) fail("the plan is for two matrices, A B, but three were given");
  check_planned(*state.r, r, "R");
  check_planned(*state.a, a, "A");
  check_planned(*state.b, p, "P");
  check_factors(r, a, p);
  const Matrix ap = state.inner.compute(matrix_of(a), matrix_of(p));
  return make_csr(state.outer->compute(matrix_of(r), ap));
}

}  // namespace sparsa
