#include "direct/numeric/eigen_factors.hpp"
#include "direct/ordering/permuted.hpp"
// After the settings in direct/numeric/eigen.hpp.
#include <Eigen/SparseCholesky>

namespace sparsa::detail {
namespace {

/// Without square roots, one routine serves definite matrices of either sign and indefinite ones.
template <class S>
class Ldlt final : public EigenFactors {
 public:
  Ldlt(const Matrix& a, const OrderingPtr& ordering, double shift)
      : permuted_(*a.pattern, ordering, true), entries_(ordering->entries) {
    solver_.setShift(shift);
  }

  void load(const Matrix& a) override { permuted_.load(a); }

  bool factor() override {
    if (!analysed_) solver_.analyzePattern(permuted_.matrix());
    analysed_ = true;
    solver_.factorize(permuted_.matrix());
    if (solver_.info() != Eigen::Success) return false;
    pivots_ = solver_.vectorD().real();
    return true;
  }

  void solve(View x, Op op) override {
    permuted_.solve_columns(x, op == Op::transpose, [&](typename Permuted<S>::Column& column) {
      solver_.matrixL().solveInPlace(column);
      for (Index i = 0; i < column.size(); ++i) column[i] /= pivots_[i];
      solver_.matrixU().solveInPlace(column);
    });
  }

  // U = D L'
  void each_entry(const Visit& visit) const override {
    const auto& lower = solver_.matrixL().nestedExpression();
    for (int j = 0; j < pivots_.size(); ++j) {
      visit(j, j, pivots_[j]);
      for (typename Eigen::SparseMatrix<S>::InnerIterator entry(lower, j); entry; ++entry) {
        visit(entry.index(), j, entry.value());
        visit(j, entry.index(), pivots_[j] * Eigen::numext::conj(entry.value()));
      }
    }
  }

  FactorKind kind() const override {
    const Index positive = (pivots_.array() > 0).count();
    return positive == 0 || positive == pivots_.size() ? FactorKind::cholesky : FactorKind::ldlt;
  }
  Index entries() const override { return entries_; }

 private:
  Permuted<S> permuted_;
  bool analysed_ = false;
  Eigen::SimplicialLDLT<Eigen::SparseMatrix<S>, Eigen::Upper, Eigen::NaturalOrdering<int>> solver_;
  Eigen::VectorXd pivots_;
  Index entries_;
};

}  // namespace

std::unique_ptr<EigenFactors> make_ldlt(const Matrix& a, const OrderingPtr& ordering,
                                        double shift) {
  if (is_complex(a.dtype)) return std::make_unique<Ldlt<Scalar>>(a, ordering, shift);
  return std::make_unique<Ldlt<double>>(a, ordering, shift);
}

}  // namespace sparsa::detail
