// Products that join a sparse matrix and dense blocks. The operands share one scalar type and one
// device, and a block may have either layout or any strides.
#pragma once

#include <sparsa/spmv.hpp>

namespace sparsa {

/// Y = alpha op(A) X + beta Y, for any number of columns. X and Y may overlap. Where beta is zero
/// the old Y is not read. The first product builds a plan, which the matrix keeps for later ones.
/// On a GPU `Algorithm::vendor` is cusparseSpMM; on the CPU both algorithms are one.
SPARSA_API void spmm(Scalar alpha, const Csr& a, ConstView x, Scalar beta, View y,
                     ProductOptions options = {});

/// A X, in the layout of X.
SPARSA_API Dense operator*(const Csr& a, const Dense& x);

struct SddmmOptions {
  Op op_x = Op::none;
  Op op_y = Op::none;
};

/// alpha op(X) op(Y) + beta A, computed only where A stores an entry. For an m x n matrix A, op(X)
/// is m x k and op(Y) is k x n. The result shares A's pattern, and its `with_values` takes the
/// order of `values()`. Where beta is zero A's values are not read.
SPARSA_API Csr sddmm(Scalar alpha, ConstView x, ConstView y, Scalar beta, const Csr& a,
                     SddmmOptions options = {});

}  // namespace sparsa
