#include "reference.hpp"

#include <sparsa/eigen.hpp>

namespace sparsa::python {
namespace {

template <class T>
using Sparse = Eigen::SparseMatrix<T, Eigen::RowMajor, Index>;

template <class T>
Csr multiply(const Csr& a, const Csr& b) {
  Sparse<T> product = to_eigen<Sparse<T>>(a) * to_eigen<Sparse<T>>(b);
  product.makeCompressed();
  const auto count = static_cast<std::size_t>(product.nonZeros());
  const auto rows = static_cast<std::size_t>(product.rows());
  return {product.rows(), product.cols(), std::span(product.valuePtr(), count),
          std::span(product.innerIndexPtr(), count), std::span(product.outerIndexPtr(), rows + 1)};
}

template <class T>
Dense multiply(const Csr& a, ConstView x) {
  using Block = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  const Block product = to_eigen<Sparse<T>>(a) * to_eigen<Block>(x);
  return Dense(view_of(product));
}

void check_sizes(const Csr& a, Index rows) {
  if (a.cols() != rows) throw ValueError("the sizes of the reference product's factors disagree");
}

}  // namespace

Csr reference_product(const Csr& a, const Csr& b) {
  check_sizes(a, b.rows());
  const bool complex = is_complex(a.dtype()) || is_complex(b.dtype());
  return complex ? multiply<Scalar>(a, b) : multiply<double>(a, b);
}

Dense reference_product(const Csr& a, ConstView x) {
  check_sizes(a, x.rows);
  const bool complex = is_complex(a.dtype()) || is_complex(x.dtype);
  return complex ? multiply<Scalar>(a, x) : multiply<double>(a, x);
}

}  // namespace sparsa::python
