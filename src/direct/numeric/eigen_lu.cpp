#include "direct/numeric/eigen_factors.hpp"
#include "direct/ordering/permuted.hpp"
// After the settings in direct/numeric/eigen.hpp.
#include <Eigen/SparseLU>

namespace sparsa::detail {
namespace {

/// Gives one of SparseLU's arrays its first `length`, or a greater one unless that is `settled`.
/// Eigen's own routine frees the array twice if memory runs out, and one caller ignores its status.
template <class Array>
Eigen::Index grow(Array& array, Eigen::Index& length, bool settled, Eigen::Index& expansions) {
  if (expansions > 0) {
    const Eigen::Index wanted = settled ? length : length + length / 2 + 1;
    array.conservativeResize(wanted);
    length = wanted;
    ++expansions;
    return 0;
  }
  if (array.size() != length) array.resize(0);
  try {
    array.resize(length);
  } catch (const std::bad_alloc&) {
    // The first lengths are guesses, which Eigen then halves, and must not bring to zero.
    if (length < 64) throw;
    return -1;
  }
  return 0;
}

}  // namespace
}  // namespace sparsa::detail

namespace Eigen::internal {

template <>
template <class Array>
Index SparseLUImpl<double, int>::expand(Array& vec, Index& length, Index /*nbElts*/,
                                        Index keep_prev, Index& num_expansions) {
  return sparsa::detail::grow(vec, length, keep_prev != 0, num_expansions);
}

template <>
template <class Array>
Index SparseLUImpl<sparsa::Scalar, int>::expand(Array& vec, Index& length, Index /*nbElts*/,
                                                Index keep_prev, Index& num_expansions) {
  return sparsa::detail::grow(vec, length, keep_prev != 0, num_expansions);
}

}  // namespace Eigen::internal

namespace sparsa::detail {
namespace {

template <class S>
class Lu final : public EigenFactors {
 public:
  Lu(const Matrix& a, const OrderingPtr& ordering, bool prefer_diagonal)
      : permuted_(*a.pattern, ordering, false) {
    solver_.expect_fill(2 * ordering->entries / std::max<Index>(a.nnz(), 1) + 4);
    // A preferred diagonal is the pivot unless it is under this share of its column's largest.
    solver_.setPivotThreshold(prefer_diagonal ? 1e-3 : 1);
  }

  void load(const Matrix& a) override { permuted_.load(a); }

  bool factor() override {
    if (!analysed_) solver_.analyse(permuted_.matrix());
    analysed_ = true;
    solver_.factor(permuted_.matrix());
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
  struct Solver : Eigen::SparseLU<Eigen::SparseMatrix<S>, Eigen::NaturalOrdering<int>> {
    /// The order is already a postorder of the tree that matters. The symmetric mode keeps it.
    void analyse(const Eigen::SparseMatrix<S>& a) {
      this->isSymmetric(true);
      this->analyzePattern(a);
    }

    /// Avoids two steps that crash if memory runs out: applying a permutation, even the identity,
    /// and the symmetric mode's search for relaxed supernodes. Those are the tree's leaves, which
    /// the other mode finds in any order.
    void factor(const Eigen::SparseMatrix<S>& a) {
      this->m_perm_c.resize(0);
      this->isSymmetric(false);
      this->m_perfv.relax = 1;
      this->factorize(a);
    }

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
