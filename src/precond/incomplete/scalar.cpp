// Incomplete LU and Cholesky factors, entry by entry.
#include "precond/incomplete/kernels/scalar.hpp"

#include <optional>

#include "precond/incomplete/shifted.hpp"
#include "sparse/trsv/plan.hpp"

namespace sparsa::detail {
namespace {

/// M = L D U, as kernels/scalar.hpp finds it.
class ScalarFactors final : public ShiftedFactors {
 public:
  ScalarFactors(const Matrix& a, FactorLayout layout, bool cholesky)
      : ShiftedFactors(a, std::move(layout), cholesky),
        steps_(layout_.lower->with_lanes(layout_.pattern->row_extent().lanes)),
        cholesky_(cholesky),
        factors_(allocate_values(layout_.pattern, a.dtype)),
        mirrored_(cholesky ? Buffer() : Buffer(a.device(), factors_.nnz(), size_of(a.dtype))),
        triangles_{Block(a.device(), a.dtype, a.rows())} {
    // Elimination leaves the diagonal alone, and the adjoint copies it.
    factors_.values.fill(0);
    reserve(1);
    refresh(a);
  }

  void reserve(int columns) override {
    if (!layout_.places || (moved_.buffer && columns <= moved_.view.cols)) return;
    moved_ = Block(factors_.device(), factors_.dtype, factors_.rows(), columns);
  }

  void apply(ConstView x, View y) override { substitute(triangles_, x, y); }
  void apply_adjoint(ConstView x, View y) override { substitute(adjoint_, x, y); }

  // M^H = U^H D^H L^H. The pattern is symmetric, so its levels serve for this too.
  void prepare_adjoint() override {
    const Matrix flipped = transposed(factors_, true);
    load(adjoint_, {layout_.pattern, flipped.dtype, flipped.values});
    if (!adjoint_.inverses.buffer) adjoint_.inverses = packed_copy(triangles_.inverses);
    copy_unchecked(triangles_.inverses, adjoint_.inverses, true);
  }

 private:
  struct Triangles {
    /// Of the pivots.
    Block inverses;
    std::optional<TriangularPlan> lower = {};
    std::optional<TriangularPlan> upper = {};

    void solve(ConstView b, View x) const {
      lower->solve(b, x);
      upper->solve(x, x, inverses.view.data);
    }
  };

  void substitute(const Triangles& triangles, ConstView x, View y) const {
    if (x.rows == 0) return;
    if (!layout_.places) return triangles.solve(x, y);
    const View moved{moved_.view.data, y.dtype, y.device, y.rows, y.cols, y.cols, 1};
    move_vector_rows(layout_.places, x, moved, false);
    triangles.solve(moved, moved);
    move_vector_rows(layout_.places, moved, y, true);
  }

  void eliminate(const Matrix& a) override {
    with_scalar(a.dtype, [&]<class T>(T) {
      steps_.run(1, kernels::EliminateIncomplete<T>{.a = a.ref<T>(),
                                                    .beside = probe_.rows.beside.as<double>(),
                                                    .units = probe_.units.as<T>(),
                                                    .old_rows = layout_.old_rows.as<Index>(),
                                                    .f = layout_.pattern->ref(),
                                                    .fills = layout_.level > 0,
                                                    .order = steps_.order(),
                                                    .hermitian = cholesky_,
                                                    .shift = shift_,
                                                    .last_resort = made_dominant_,
                                                    .factors = factors_.values.as<T>(),
                                                    .mirrored = mirrored_.as<T>(),
                                                    // The solves need only their inverses.
                                                    .pivots = probe_.spare.as<T>(),
                                                    .inverses = triangles_.inverses.as<T>(),
                                                    .failed = failed_.as<unsigned>()});
    });
  }

  void load() override { load(triangles_, factors_); }

  void load(Triangles& triangles, const Matrix& factors) const {
    if (triangles.upper) {
      triangles.lower->refresh(factors);
      triangles.upper->refresh(factors);
    } else {
      triangles.lower.emplace(factors, layout_.lower, true);
      triangles.upper.emplace(factors, layout_.upper, true);
    }
  }

  Levels steps_;
  bool cholesky_;
  Matrix factors_;
  Buffer mirrored_;
  Triangles triangles_;
  Triangles adjoint_;
  /// The operand in the factors' order.
  Block moved_;
};

}  // namespace

std::unique_ptr<SingleLevel> factor_by_entries(const Matrix& a, FactorLayout layout,
                                               bool cholesky) {
  return std::make_unique<ScalarFactors>(a, std::move(layout), cholesky);
}

}  // namespace sparsa::detail
