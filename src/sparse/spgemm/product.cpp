#include "sparse/spgemm/product.hpp"

#include "sparse/spgemm/host_product.hpp"
#include "sparse/spgemm/product_size.hpp"

namespace sparsa::detail {

Product::Product(const Pattern& a, const Pattern& b) {
  check_product_may_fit(a, b, sizeof(int));
  pattern_ = a.device.is_cpu() ? host_product_pattern(a, b) : binned_.emplace(a, b).pattern();
}

Product::Product(const Matrix& a, const Matrix& b, Matrix& c) {
  check_product_may_fit(*a.pattern, *b.pattern, Index{sizeof(int)} + size_of(a.dtype));
  if (a.device().is_cpu()) {
    c = host_product(a, b);
    pattern_ = c.pattern;
  } else {
    pattern_ = binned_.emplace(*a.pattern, *b.pattern).pattern();
    c = compute(a, b);
  }
}

void Product::compute(const Matrix& a, const Matrix& b, const Matrix& c) const {
  if (binned_) {
    binned_->compute(a, b, c);
  } else {
    host_product_values(a, b, c);
  }
}

Matrix Product::compute(const Matrix& a, const Matrix& b) const {
  check_product_fits(a.device(), pattern_->nnz, Index{sizeof(int)} + size_of(a.dtype));
  Matrix c{pattern_, a.dtype, allocate_entries(a.device(), pattern_->nnz, size_of(a.dtype))};
  compute(a, b, c);
  return c;
}

Matrix multiply(const Matrix& a, const Matrix& b) {
  Matrix c;
  const Product product(a, b, c);
  return c;
}

}  // namespace sparsa::detail
