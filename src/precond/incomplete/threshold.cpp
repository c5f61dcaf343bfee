// ilut: factors whose pattern and pivots the host chooses, and which the device applies and
// refreshes.
#include <optional>

#include "comm/halo.hpp"
#include "precond/incomplete/layout.hpp"
#include "precond/incomplete/probe.hpp"
#include "precond/incomplete/refactor.hpp"
#include "precond/incomplete/threshold_lu.hpp"
#include "precond/own_block.hpp"
#include "sparse/trsv/plan.hpp"

namespace sparsa::detail {
namespace {

constinit const Parameter drop_parameter{.name = "drop_tol",
                                         .kind = Parameter::Kind::real,
                                         .standard = ThresholdSettings().drop_tolerance,
                                         .most = 1};
constinit const Parameter fill_factor_parameter{.name = "fill_factor",
                                                .kind = Parameter::Kind::real,
                                                .standard = ThresholdSettings().fill_factor,
                                                .least = 1};
constinit const Parameter threshold_order_parameter{
    "order", Parameter::Kind::word, {"auto", "natural"}};

/// The factors of one choice of pattern and pivots.
class PivotedFactors final : public Operator {
 public:
  PivotedFactors(const Matrix& a, const ThresholdLu& lu)
      : factors_{pattern_on(lu.factors.pattern, a.device()), a.dtype,
                 packed_copy(lu.factors.value_view(), a.device(), a.dtype).buffer},
        row_steps_(upload(lu.row_steps, a.device())),
        column_steps_(upload(lu.column_steps, a.device())),
        forward_(factors_, false) {}

  void reserve(int columns) override {
    if (moved_.buffer && columns <= moved_.view.cols) return;
    moved_ = Block(factors_.device(), factors_.dtype, factors_.rows(), columns);
  }
  void apply(ConstView x, View y) override { solve(forward_, row_steps_, column_steps_, x, y); }
  void apply_adjoint(ConstView x, View y) const {
    solve(*adjoint_, column_steps_, row_steps_, x, y);
  }
  void prepare_adjoint() {
    const Matrix flipped = transposed(factors_, true);
    adjoint_ ? adjoint_->refresh(flipped) : void(adjoint_.emplace(flipped, true));
  }

  /// False, with the factors spoilt, if a pivot fails.
  bool refactor(const Matrix& a) {
    if (!refactoring_)
      refactoring_.emplace(factors_, row_steps_, column_steps_, !a.device().is_cpu());
    if (!refactoring_->run(a)) return false;
    forward_.refresh(factors_);
    return true;
  }

 private:
  struct Triangles {
    Triangles(const Matrix& factors, bool flipped)
        : lower(factors, std::make_shared<const Levels>(*factors.pattern, true), !flipped),
          upper(factors, std::make_shared<const Levels>(*factors.pattern, false), flipped) {}
    void refresh(const Matrix& factors) {
      lower.refresh(factors);
      upper.refresh(factors);
    }

    TriangularPlan lower;
    TriangularPlan upper;
  };

  void solve(const Triangles& triangles, const Buffer& in, const Buffer& out, ConstView x,
             View y) const {
    const View moved{moved_.view.data, y.dtype, y.device, y.rows, y.cols, y.cols, 1};
    move_vector_rows(in, x, moved, false);
    triangles.lower.solve(moved, moved);
    triangles.upper.solve(moved, moved);
    move_vector_rows(out, moved, y, true);
  }

  Matrix factors_;
  Buffer row_steps_;
  Buffer column_steps_;
  Triangles forward_;
  std::optional<Triangles> adjoint_;
  std::optional<Refactoring> refactoring_;
  /// The operand in the factors' order.
  Block moved_;
};

class ThresholdFactors final : public Preconditioner {
 public:
  ThresholdFactors(const Matrix& a, const ThresholdSettings& settings)
      : settings_(settings), probe_(a) {
    choose(a);
  }

  /// It chooses anew if the pivots no longer serve.
  bool refresh(const Matrix& a) override {
    if (!replaced_ && factors_->refactor(a) && (!was_stable_ || is_stable(a))) return true;
    choose(a);
    return false;
  }

  void reserve(int columns) override { factors_->reserve(columns); }
  void apply(ConstView x, View y) override { factors_->apply(x, y); }
  void prepare_adjoint() override { factors_->prepare_adjoint(); }
  void apply_adjoint(ConstView x, View y) override { factors_->apply_adjoint(x, y); }

 private:
  void choose(const Matrix& a) {
    const ThresholdLu lu = factor_by_threshold(a, settings_);
    factors_ = std::make_unique<PivotedFactors>(a, lu);
    factors_->reserve(1);
    replaced_ = lu.replaced > 0;
    was_stable_ = !replaced_ && is_stable(a);
  }

  bool is_stable(const Matrix& a) {
    probe_.measure(a, false);
    return probe_.is_stable(a, *factors_);
  }

  ThresholdSettings settings_;
  GrowthProbe probe_;
  std::unique_ptr<PivotedFactors> factors_;
  bool replaced_ = false;
  bool was_stable_ = false;
};

std::unique_ptr<Preconditioner> make_threshold_node(const NodeSpec& node, const NodeSetup& setup) {
  const ThresholdSettings settings{.drop_tolerance = node.settings.real(drop_parameter),
                                   .fill_factor = node.settings.real(fill_factor_parameter),
                                   .reorder = node.settings.get(threshold_order_parameter) == 0};
  return on_own_block(
      setup, [&](const Matrix& a) { return std::make_unique<ThresholdFactors>(a, settings); });
}

}  // namespace

extern constinit const PreconditionerType ilut_type{
    .name = "ilut",
    .parameters = {&drop_parameter, &fill_factor_parameter, &threshold_order_parameter},
    .built_on_structure = false,
    .profile = {.products = 10,
                .launches = 300,
                .setup_products = 2000,
                .setup_launches = 1000,
                .slowness = 0.2},
    .make = make_threshold_node};

}  // namespace sparsa::detail
