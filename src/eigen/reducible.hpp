// The strongly connected parts of a matrix's graph. Its eigenvalues are those of the parts,
// whatever couples them; but a method that mixes the couplings in, as along the flow of an upwind
// scheme, can lose every digit.
#pragma once

#include <sparsa/sparse.hpp>
#include <vector>

namespace sparsa::detail {

struct StrongParts {
  /// Stored zeros do not count.
  explicit StrongParts(const Csr& a);

  /// Without the entries that couple one part to another.
  Csr decoupled(const Csr& a) const;

  /// The part of each row. A row has entries only in the columns of its own part and lower ones.
  std::vector<Index> labels;
  /// The most parts on one path.
  Index depth = 0;
};

}  // namespace sparsa::detail
