#include "direct/eigen_factors.hpp"
#include "direct/permuted.hpp"
// After the settings in direct/eigen.hpp.
#include <Eigen/SparseLU>

namespace sparsa::detail {
namespace {

/// Given NaturalOrdering's empty permutation, SparseLU would renumber its tree but not the columns.
struct GivenOrder {
  template <class Sparse, class Permutation>
  void operator()(const Sparse& a, Permutation& order) const {
    order.setIdentity(a.cols());
  }
};

template <class S>
class Lu final : public EigenFactors {
 public:
  Lu(const Matrix& a, const OrderingPtr& ordering, bool prefer_diagonal)
      : permuted_(*a.pattern, ordering, false) {
    solver_.expect_fill(2 * ordering->entries / std::max<Index>(a.nnz(), 1) + 4);
    // The order is already a postorder of the tree that matters.
    solver_.isSymmetric(true);
    solver_.setPivotThreshold(prefer_diagonal ? 1e-3 : 1);
  }

  void load(const Matrix& a) override { permuted_.load(a); }

  bool factor() override {
    if (!analysed_) solver_.analyzePattern(permuted_.matrix());
    analysed_ = true;
    solver_.factorize(permuted_.matrix());
    if (solver_.succeeded()) return true;
    if (solver_.lastErrorMessage().starts_with("UNABLE TO")) throw std::bad_alloc();
    return false;
  }

  void solve(View x, Op op) override {
    using Column = typename Permuted<S>::Column;
    const int* pivot_of = solver_.rowsPermutation().indices().data();
    permuted_.solve_columns(x, op == Op::adjoint, [&](Column& column) {
      Column moved(column.size());
      if (op == Op::none) {
        for (Index i = 0; i < column.size(); ++i) moved[pivot_of[i]] = column[i];
        solver_.matrixL().solveInPlace(moved);
        solver_.matrixU().solveInPlace(moved);
      } else {
        solver_.matrixU().template solveTransposedInPlace<false>(column);
        solver_.matrixL().template solveTransposedInPlace<false>(column);
        for (Index i = 0; i < column.size(); ++i) moved[i] = column[pivot_of[i]];
      }
      column.swap(moved);
    });
  }

  void each_entry(const Visit& visit) const override { solver_.each_entry(visit); }
  int step_of_row(int place) const override { return solver_.rowsPermutation().indices()[place]; }

  FactorKind kind() const override { return FactorKind::lu; }
  Index entries() const override { return solver_.nnzL() + solver_.nnzU() - solver_.rows(); }

 private:
  struct Solver : Eigen::SparseLU<Eigen::SparseMatrix<S>, GivenOrder> {
    /// Spares the copies by which its arrays would grow.
    void expect_fill(Index ratio) { this->m_perfv.fillfactor = ratio; }
    /// `info` is not set when the first allocation fails.
    bool succeeded() const { return this->m_factorizationIsOk; }

    /// The supernodes hold L and the diagonal blocks of U.
    void each_entry(const Visit& visit) const {
      const auto visit_all = [&]<class Store>(const Store& store) {
        for (int j = 0; j < this->cols(); ++j) {
          for (typename Store::InnerIterator entry(store, j); entry; ++entry) {
            visit(static_cast<int>(entry.row()), j, entry.value());
          }
        }
      };
      visit_all(this->m_Lstore);
      visit_all(this->m_Ustore);
    }
  };

  Permuted<S> permuted_;
  bool analysed_ = false;
  Solver solver_;
};

}  // namespace

std::unique_ptr<EigenFactors> make_lu(const Matrix& a, const OrderingPtr& ordering,
                                      bool prefer_diagonal) {
  if (is_complex(a.dtype)) return std::make_unique<Lu<Scalar>>(a, ordering, prefer_diagonal);
  return std::make_unique<Lu<double>>(a, ordering, prefer_diagonal);
}

}  // namespace sparsa::detail
