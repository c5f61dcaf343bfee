// Eigen's factorisations, in an order of ours.
#pragma once

#include <functional>

#include "direct/numeric/factors.hpp"
#include "direct/ordering/orderings.hpp"

namespace sparsa::detail {

class EigenFactors : public Factors {
 public:
  /// Copies the values of a matrix with the pattern that it was made for.
  virtual void load(const Matrix& a) = 0;
  /// False if a pivot is zero. It touches nothing outside this object.
  virtual bool factor() = 0;

  using Visit = std::function<void(int row, int column, Scalar value)>;
  /// Those of U, and those of L below its diagonal of ones, by steps.
  virtual void each_entry(const Visit& visit) const = 0;
  /// Of the row that comes at this place of the ordering.
  virtual int step_of_row(int place) const { return place; }
};

/// L D L' of A + shift I, without pivoting. Its kind is `cholesky` if D has one sign.
std::unique_ptr<EigenFactors> make_ldlt(const Matrix& a, const OrderingPtr& ordering, double shift);

/// With `prefer_diagonal`, a row is exchanged only for a pivot that is far larger.
std::unique_ptr<EigenFactors> make_lu(const Matrix& a, const OrderingPtr& ordering,
                                      bool prefer_diagonal);

}  // namespace sparsa::detail
