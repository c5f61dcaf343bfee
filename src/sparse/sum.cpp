#include <sparsa/algebra.hpp>

#include "core/message.hpp"
#include "dense/views.hpp"
#include "sparse/operands.hpp"
#include "sparse/pattern_union.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa {

using namespace detail;

namespace {

void check_terms(Scalar alpha, const Csr& a, Scalar beta, const Csr& b) {
  if (a.rows() != b.rows() || a.cols() != b.cols()) {
    fail("A is ", shape_text(a.rows(), a.cols()), " but B is ", shape_text(b.rows(), b.cols()),
         "; the terms of a sum must have one shape");
  }
  check_same_kind(a, "A", b, "B");
  check_coefficient(alpha, "alpha", a.dtype());
  check_coefficient(beta, "beta", a.dtype());
}

}  // namespace

Csr add(Scalar alpha, const Csr& a, Scalar beta, const Csr& b) {
  check_terms(alpha, a, beta, b);
  const PatternUnion plan = unite(matrix_of(a).pattern, matrix_of(b).pattern);
  return make_csr(add_values(plan, alpha, matrix_of(a), beta, matrix_of(b)));
}

Csr operator+(const Csr& a, const Csr& b) { return add(1, a, 1, b); }

Csr operator-(const Csr& a, const Csr& b) { return add(1, a, -1, b); }

struct SumPlan::State {
  PatternPtr a;
  PatternPtr b;
  PatternUnion sum;
};

SumPlan::SumPlan(const Csr& a, const Csr& b) {
  check_terms(1, a, 1, b);
  const PatternPtr& first = matrix_of(a).pattern;
  const PatternPtr& second = matrix_of(b).pattern;
  state_ = std::make_shared<const State>(State{first, second, unite(first, second)});
}

Csr SumPlan::compute(Scalar alpha, const Csr& a, Scalar beta, const Csr& b) const {
  check_planned(*state_->a, a, "A");
  check_planned(*state_->b, b, "B");
  check_terms(alpha, a, beta, b);
  return make_csr(add_values(state_->sum, alpha, matrix_of(a), beta, matrix_of(b)));
}

}  // namespace sparsa
