// The preconditioners that work on the matrix alone, without coarser levels.
#pragma once

#include <memory>
#include <string>

#include "operator/preconditioner.hpp"

namespace sparsa::detail {

/// The order in which an incomplete factorisation takes the rows.
enum class RowOrder { automatic, natural, multicolour, flow };

struct SingleLevelSettings {
  /// Whether the matrix is Hermitian, apart from the columns of Dirichlet rows. block_jacobi and
  /// chebyshev read it, and must be made anew if it changes.
  bool hermitian = false;
  /// For block_jacobi and ilu: at most 16, or 0 to detect it. It need not divide the rows.
  int block_size = 0;
  /// For chebyshev: the products with the matrix in one application, from 1 to 8.
  int degree = 4;
  /// For ilu and ic.
  RowOrder order = RowOrder::automatic;
  int level = 0;
  /// For ilu on a rank's own block: the global index of its first row, which may be inside a node.
  Index first_row = 0;
};

/// It keeps none of the matrix's values by reference. `refresh` is always in place, and `reserve`
/// must come before `apply`.
class SingleLevel : public Preconditioner {
 public:
  /// The relative diagonal shift that was needed for stable factors.
  virtual double shift() const { return 0; }
  /// A phrase for a report, such as "7 colours, diagonal shifted by 0.016".
  virtual std::string summary() const = 0;
};

/// For a square matrix of finite values. They accept any diagonal. IC reads only the lower
/// triangle, and Chebyshev gives zero in a row with a zero diagonal, as Jacobi does.
std::unique_ptr<SingleLevel> make_block_jacobi(const Matrix& a,
                                               const SingleLevelSettings& settings);
std::unique_ptr<SingleLevel> make_chebyshev(const Matrix& a, const SingleLevelSettings& settings);
std::unique_ptr<SingleLevel> make_incomplete(const Matrix& a, bool cholesky,
                                             const SingleLevelSettings& settings);

}  // namespace sparsa::detail
