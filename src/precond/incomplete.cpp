// ILU(0) and IC(0).
#include "precond/kernels/incomplete.hpp"

#include <optional>

#include "core/message.hpp"
#include "dense/views.hpp"
#include "precond/factor_layout.hpp"
#include "precond/kernels/order.hpp"
#include "precond/own_block.hpp"
#include "precond/row_sizes.hpp"
#include "precond/single_level.hpp"
#include "sparse/trsv/plan.hpp"

namespace sparsa::detail {
namespace {

/// Diagonal shifts, tried in turn. After the last, each row is made dominant, so no pivot can fail.
constexpr std::array shifts = {0.0, 0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0, 1000.0};

/// Sound factors leave the eigenvalues of M^-1 A near 1 or below it.
constexpr double most_growth = 100;

/// M = L D U, as precond/kernels/incomplete.hpp finds it.
class Incomplete final : public SingleLevel {
 public:
  Incomplete(const Matrix& a, bool cholesky, RowOrder order)
      : layout_(a.pattern, order),
        steps_(layout_.lower->with_lanes(layout_.pattern->row_extent().lanes)),
        cholesky_(cholesky),
        rows_(a),
        units_(a.device(), a.dtype, a.rows()),
        factors_(allocate_values(layout_.pattern, a.dtype)),
        mirrored_(cholesky ? Buffer() : Buffer(a.device(), factors_.nnz(), size_of(a.dtype))),
        pivots_(a.device(), a.dtype, a.rows()),
        triangles_{Block(a.device(), a.dtype, a.rows())},
        failed_(Buffer::of<unsigned>(a.device(), 1)),
        probe_(a.device(), a.dtype, a.rows()) {
    // Elimination leaves the diagonal alone, and the adjoint copies it.
    factors_.values.fill(0);
    reserve(1);
    factor(a);
  }

  bool refresh(const Matrix& a) override {
    factor(a);
    return true;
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

  double shift() const override { return shift_; }

  std::string summary() const override {
    const int count = steps_.count();
    const std::string order =
        join(count, layout_.multicolour ? " colour" : " level", count == 1 ? "" : "s");
    if (made_dominant_) return order + ", diagonal made dominant";
    return shift_ == 0 ? order : join(order, ", diagonal shifted by ", shift_);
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
    move_rows(x, moved, false);
    triangles.solve(moved, moved);
    move_rows(moved, y, true);
  }

  void move_rows(ConstView from, View to, bool back) const {
    with_scalar(to.dtype, [&]<class T>(T) {
      sweep(to.device, extent_of(to),
            kernels::MoveVectorRows<T>{layout_.places.as<int>(), back, elements<T>(from),
                                       elements<T>(to)});
    });
  }

  void factor(const Matrix& a) {
    if (a.rows() == 0) return;
    rows_.measure(a);
    with_scalar(a.dtype, [&]<class T>(T) {
      sweep(a.device(), a.pattern->row_extent(),
            kernels::FindShiftUnits<T>{a.ref<T>(), cholesky_, rows_.diagonal.as<T>(),
                                       rows_.beside.as<double>(), units_.as<T>()});
    });
    made_dominant_ = false;
    for (const double shift : shifts) {
      shift_ = shift;
      if (!eliminate(a)) continue;
      load(triangles_, factors_);
      if (is_stable(a)) return;
    }
    made_dominant_ = true;
    eliminate(a);
    load(triangles_, factors_);
  }

  /// False if a pivot failed.
  bool eliminate(const Matrix& a) const {
    failed_.fill(0);
    with_scalar(a.dtype, [&]<class T>(T) {
      steps_.run(1, kernels::EliminateIncomplete<T>{.a = a.ref<T>(),
                                                    .beside = rows_.beside.as<double>(),
                                                    .units = units_.as<T>(),
                                                    .old_rows = layout_.old_rows.as<Index>(),
                                                    .f = layout_.pattern->ref(),
                                                    .order = steps_.order(),
                                                    .hermitian = cholesky_,
                                                    .shift = shift_,
                                                    .last_resort = made_dominant_,
                                                    .factors = factors_.values.as<T>(),
                                                    .mirrored = mirrored_.as<T>(),
                                                    .pivots = pivots_.as<T>(),
                                                    .inverses = triangles_.inverses.as<T>(),
                                                    .failed = failed_.as<unsigned>()});
    });
    return fetch(failed_.as<unsigned>(), a.device()) == 0;
  }

  void load(Triangles& triangles, const Matrix& factors) const {
    if (triangles.upper) {
      triangles.lower->refresh(factors);
      triangles.upper->refresh(factors);
    } else {
      triangles.lower.emplace(factors, layout_.lower, true);
      triangles.upper.emplace(factors, layout_.upper, true);
    }
  }

  /// Sound pivots may still give triangles whose inverses are huge. The first step of the probe is
  /// not judged, as it depends on how rows and columns are scaled, and a second may be unlucky.
  bool is_stable(const Matrix& a) {
    return with_scalar(a.dtype, [&]<class T>(T) {
      using Measure = kernels::MeasureGrowthProbe<T>;
      T* v = probe_.as<T>();
      // Reuse the pivots' storage, as the triangular solves need only their inverses.
      const Block& av = pivots_;
      map(a.device(), a.rows(),
          kernels::StartGrowthProbe<T>{units_.as<T>(), rows_.beside.as<double>(), v});
      double before = 0;
      for (int step = 0; step < 3; ++step) {
        sweep(a.device(), a.pattern->row_extent(),
              kernels::MultiplyGrowthProbe<T>{a.ref<T>(), v, av.as<T>()});
        apply(av, probe_);
        const auto found = reduce(a.device(), {a.rows()}, Measure{units_.as<T>(), v});
        if (found.value[Measure::not_finite] > 0) return false;
        if (found.value[Measure::largest] <= most_growth * before) return true;
        before = found.value[Measure::largest];
      }
      return false;
    });
  }

  FactorLayout layout_;
  Levels steps_;
  bool cholesky_;
  RowSizes rows_;
  Block units_;
  Matrix factors_;
  Buffer mirrored_;
  Block pivots_;
  Triangles triangles_;
  Triangles adjoint_;
  Buffer failed_;
  Block probe_;
  /// The operand in the factors' order.
  Block moved_;
  double shift_ = 0;
  bool made_dominant_ = false;
};

template <bool Cholesky>
std::unique_ptr<Preconditioner> make_incomplete_node(const NodeSpec& /*node*/,
                                                     const NodeSetup& setup) {
  return on_own_block(
      setup, [](const Matrix& a) { return make_incomplete(a, Cholesky, RowOrder::automatic); });
}

constexpr Profile incomplete_profile(Profile::Symmetry symmetry) {
  return {.symmetry = symmetry,
          .products = 2.5,
          .launches = 30,
          .setup_products = 40,
          .setup_launches = 300,
          .slowness = 1};
}

}  // namespace

std::unique_ptr<SingleLevel> make_incomplete(const Matrix& a, bool cholesky, RowOrder order) {
  return std::make_unique<Incomplete>(a, cholesky, order);
}

extern constinit const PreconditionerType ilu_type{
    .name = "ilu",
    .built_on_structure = false,
    .profile = incomplete_profile(Profile::Symmetry::unsure),
    // It takes zeros on the diagonal, but they often make it worse than nothing.
    .rank =
        [](const Situation& now) {
          return now.successor || now.properties.zero_diagonal_row < 0 ? 20 : 0;
        },
    .make = make_incomplete_node<false>};

extern constinit const PreconditionerType ic_type{
    .name = "ic",
    .needs = PreconditionerType::Needs::definite,
    .built_on_structure = false,
    .profile = incomplete_profile(Profile::Symmetry::kept),
    .make = make_incomplete_node<true>};

}  // namespace sparsa::detail
