// A coarse matrix, and all that recomputing it in place takes.
#pragma once

#include <limits>

#include "precond/amg/coarsening/block_product.hpp"

namespace sparsa::detail {

/// R A P, with R the adjoint of P.
class Galerkin {
 public:
  /// It may give up, with no coarse matrix, once a product has over `most_blocks`, on all ranks
  /// together.
  Galerkin(const BlockMatrix& a, const BlockMatrix& p,
           Index most_blocks = std::numeric_limits<Index>::max());

  const BlockMatrix& restrictor() const { return r_; }
  const BlockMatrix& coarse() const { return coarse_; }

  void recompute(const BlockMatrix& a, const BlockMatrix& p) const;
  /// Frees A P, the largest part, if no refresh is to come.
  void shed() { ap_.reset(); }
  Index bytes() const { return (ap_ ? ap_->result().bytes() : 0) + r_.bytes() + coarse_.bytes(); }

 private:
  void multiply_at_once(const BlockMatrix& a, const BlockMatrix& p, Index most_blocks);

  BlockMatrix r_;
  BlockMatrix coarse_;

  /// Either it takes two products,
  std::optional<BlockProduct> ap_;
  std::optional<BlockProduct> rap_;
  /// or one, as scalars on the CPU do. That reads the rows of A that R names, and those of P that
  /// they name, and has the latter's columns.
  std::optional<Overlap> rows_of_a_;
  std::optional<Overlap> rows_of_p_;
  Matrix at_once_;
};

}  // namespace sparsa::detail
