// Products of sparse matrices. The operands share one scalar type and one device. A result has
// sorted rows, keeps entries that cancel as explicit zeros, and repeats bit for bit.
#pragma once

#include <memory>
#include <sparsa/sparse.hpp>

namespace sparsa {

/// A B. On a GPU `Algorithm::vendor` is cusparseSpGEMM, in panels of rows where its scratch memory
/// would not fit; on the CPU both algorithms are one. Throws MemoryError, with the size, for a
/// result that does not fit.
SPARSA_API Csr spgemm(const Csr& a, const Csr& b, Algorithm algorithm = Algorithm::automatic);

SPARSA_API Csr operator*(const Csr& a, const Csr& b);

/// R A P, as R (A P).
SPARSA_API Csr triple_product(const Csr& r, const Csr& a, const Csr& p);

/// The pattern of A B or of R A P, found once, so that new values cost only the arithmetic. Results
/// share that pattern. Copies share the plan, and any number of threads may use one.
class SPARSA_API ProductPlan {
 public:
  ProductPlan(const Csr& a, const Csr& b);
  ProductPlan(const Csr& r, const Csr& a, const Csr& p);

  ProductPlan(const ProductPlan&) = default;
  ProductPlan& operator=(const ProductPlan&) = default;
  ~ProductPlan() = default;

  /// The product of matrices with the planned patterns, in any one scalar type. Throws ValueError
  /// for another pattern. Matrices from `with_values` are recognised without a comparison.
  Csr compute(const Csr& a, const Csr& b) const;
  Csr compute(const Csr& r, const Csr& a, const Csr& p) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace sparsa
