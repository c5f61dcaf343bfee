// Dense operations. On a GPU, gemv and gemm need cuBLAS. The operands of a call share one scalar
// type and one device, may have any strides, and may overlap. Where beta is zero the output's old
// content is not read.
#pragma once

#include <sparsa/view.hpp>

namespace sparsa {

/// y += alpha x, for vectors or matrices of one shape.
SPARSA_API void axpy(Scalar alpha, ConstView x, View y);

/// x *= alpha, for a vector or a matrix.
SPARSA_API void scal(Scalar alpha, View x);

/// The sum of conj(x_i) y_i over vectors or matrices of one shape.
SPARSA_API Scalar dot(ConstView x, ConstView y);

/// The 2-norm of a vector, or the Frobenius norm of a matrix, without overflow in its squares.
SPARSA_API double nrm2(ConstView x);

/// y = alpha op(A) x + beta y.
SPARSA_API void gemv(Scalar alpha, ConstView a, ConstView x, Scalar beta, View y, Op op = Op::none);

/// C = alpha op_a(A) op_b(B) + beta C.
SPARSA_API void gemm(Scalar alpha, ConstView a, ConstView b, Scalar beta, View c,
                     Op op_a = Op::none, Op op_b = Op::none);

}  // namespace sparsa
