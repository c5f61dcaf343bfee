// The last level's dense inverse. It stands for all the levels that would be smaller, in one
// launch. It stays in double precision, as rounding an ill-conditioned inverse would make it
// indefinite.
#pragma once

#include "precond/amg/scaling.hpp"

namespace sparsa::detail {

class Coarsest {
 public:
  /// The most rows for which inverting costs little beside the set-up of so many entries.
  static Index most_rows(Device device, Index finest_nnz);

  /// Inverts the scaled matrix, which may be singular. Only the first call allocates.
  void load(const BlockMatrix& a, const Scaling& scaling, kernels::Rounding rounding,
            bool definite);
  /// Turns a singular Hermitian matrix's inverse into the pseudo-inverse, plus the identity on the
  /// null space. As loaded it is that of a body held at one node, which magnifies rigid motions.
  void release_pins(Dtype dtype) const;
  /// Takes the adjoint of another's inverse, likewise.
  void load_adjoint(const Coarsest& source, const Scaling& scaling, Dtype dtype);
  /// x = inverse b, for packed blocks in the cycle's type.
  void apply(Dtype dtype, const void* b, void* x, int columns) const;

  explicit operator bool() const { return static_cast<bool>(inverse_); }
  Index bytes() const { return inverse_.bytes() + panels_.bytes() + replaced_.bytes(); }

 private:
  int n_ = 0;
  Buffer inverse_;
  Buffer panels_;
  Buffer replaced_;
};

}  // namespace sparsa::detail
