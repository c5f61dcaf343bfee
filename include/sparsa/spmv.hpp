// The product of a sparse matrix and a vector.
#pragma once

#include <sparsa/sparse.hpp>
#include <string>

namespace sparsa {

struct ProductOptions {
  Op op = Op::none;
  Algorithm algorithm = Algorithm::automatic;
};

/// y = alpha op(A) x + beta y. The operands share one scalar type and one device; x and y may have
/// any stride and may overlap. Where beta is zero the old y is not read. The first product with
/// given options builds a plan, which the matrix keeps for later ones.
SPARSA_API void spmv(Scalar alpha, const Csr& a, ConstView x, Scalar beta, View y,
                     ProductOptions options = {});
SPARSA_API void spmv(Scalar alpha, const Coo& a, ConstView x, Scalar beta, View y,
                     ProductOptions options = {});

SPARSA_API Vector operator*(const Csr& a, const Vector& x);
SPARSA_API Vector operator*(const Coo& a, const Vector& x);

struct SpmvPlanInfo {
  /// For people: "csr", "slices" or "cusparse". Later releases may add names.
  std::string route;
  /// Memory that the plan holds beside the matrix.
  Index bytes = 0;
};

/// Builds the plan now, so that the first product costs no more than the rest, and describes it.
SPARSA_API SpmvPlanInfo prepare_spmv(const Csr& a, ProductOptions options = {});

}  // namespace sparsa
