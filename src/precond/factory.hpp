// The preconditioners that work on the matrix alone, without coarser levels, by name.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "operator/preconditioner.hpp"

namespace sparsa::detail {

/// The order in which an incomplete factorisation takes the rows.
enum class RowOrder { automatic, natural, multicolour };

struct SingleLevelSettings {
  /// Whether the matrix is Hermitian, apart from the columns of Dirichlet rows. block_jacobi and
  /// chebyshev read it, and must be made anew if it changes.
  bool hermitian = false;
  /// For block_jacobi: at most 16, or 0 to detect it. It need not divide the rows.
  int block_size = 0;
  /// For chebyshev: the products with the matrix in one application, at most 8; or 0 for 4.
  int degree = 0;
  /// For ilu and ic.
  RowOrder order = RowOrder::automatic;
};

/// It keeps none of the matrix's values by reference. `refresh` is always in place, and `reserve`
/// must come before `apply`.
class SingleLevel : public Preconditioner {
 public:
  /// The share of each diagonal entry that was added to it so that the factors would be sound.
  virtual double shift() const { return 0; }
  /// A phrase for a report, such as "7 colours, diagonal shifted by 0.016".
  virtual std::string summary() const = 0;
};

/// For a square matrix of finite values, whose diagonal it does not refuse: but ic reads only the
/// lower triangle, and chebyshev gives zero in a row with a zero diagonal, as Jacobi does. Throws
/// ValueError for another name or a setting out of range.
std::unique_ptr<SingleLevel> make_single_level(std::string_view name, const Matrix& a,
                                               const SingleLevelSettings& settings = {});

}  // namespace sparsa::detail
