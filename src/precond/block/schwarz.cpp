// Overlapping Schwarz: each subdomain is solved on its own. In the restricted form (Cai and Sarkis,
// 1999) a row takes its value from one subdomain, and in the additive form from all that have it.
#include "precond/block/kernels/schwarz.hpp"

#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "precond/amg/settings.hpp"
#include "precond/block/subdomains.hpp"
#include "precond/tree/needs.hpp"

namespace sparsa::detail {
namespace {

enum class SchwarzForm { automatic, restricted, additive };

constinit const Parameter schwarz_overlap{
    .name = "overlap", .kind = Parameter::Kind::integer, .standard = 2, .most = 100};
constinit const Parameter schwarz_subdomains{
    .name = "subdomains", .kind = Parameter::Kind::integer, .standard = 1, .least = 1, .most = 1e9};
constinit const Parameter schwarz_form{
    "form", Parameter::Kind::word, {"auto", "restricted", "additive"}};
constinit const Parameter schwarz_solver{"solver", Parameter::Kind::node};

/// If the sums of this share of the rows differ in sign from their diagonals, it is a wave.
constexpr double opposed_in_waves = 0.75;

bool is_additive(const NodeSpec& node) {
  const auto form = node.settings.get<SchwarzForm>(schwarz_form);
  if (form != SchwarzForm::automatic) return form == SchwarzForm::additive;
  return node.serves_symmetric_method();
}

NodeSpec subdomain_solver(const NodeSpec& node) {
  const NodeSpec* stated = node.child(schwarz_solver);
  return stated != nullptr ? *stated : NodeSpec{&direct_type};
}

class Schwarz final : public Preconditioner {
 public:
  Schwarz(const NodeSpec& node, const NodeSetup& setup)
      : whole_(setup.analysis),
        additive_(is_additive(node)),
        subdomains_(setup.a, setup.halo(), node.settings.get(schwarz_subdomains),
                    node.settings.get<int>(schwarz_overlap)),
        analysis_(setup.a.device(), setup.a.dtype, stack().rows()) {
    load(setup.a);
    if (stack().rows() == 0) return;
    const NodeSpec solver = subdomain_solver(node);
    try {
      require_suits(solver, {stack(), analysis_, false, true});
    } catch (const ValueError& error) {
      fail("in the subdomains of ", node.label(), ": ", error.what());
    }
    AmgSettings amg;
    amg.smoother = setup.amg.smoother;
    amg.double_precision = setup.amg.double_precision;
    solver_ = solver.make(
        {stack(), no_product_, analysis_, amg, no_hints_, nullptr, hierarchies_, setup.loans});
    keeps_symmetry_ = solver.profile().symmetry == Profile::Symmetry::kept;
    follows_structure_ = solver.type->built_on_structure;
  }

  bool refresh(const Matrix& a) override {
    const MatrixProperties before = analysis_;
    load(a);
    if (most_over(whole_.halo, follows_structure_ && !same_structure(before, analysis_)))
      throw Outdated();
    return !solver_ || solver_->refresh(stack());
  }

  void reserve(int columns) override {
    subdomains_.reserve(columns);
    if (solver_) solver_->reserve(columns);
    for (Block* block : {&b_, &x_}) {
      if (block->view.cols != columns || !block->buffer) {
        *block = Block(stack().device(), stack().dtype, stack().rows(), columns);
      }
    }
  }

  void apply(ConstView r, View z) override { run(r, z, false); }
  void prepare_adjoint() override {
    if (solver_ && !own_adjoint()) solver_->prepare_adjoint();
  }
  void apply_adjoint(ConstView r, View z) override { run(r, z, true); }
  bool capturable() const override { return !whole_.halo && (!solver_ || solver_->capturable()); }

 private:
  const Matrix& stack() const { return subdomains_.matrix(); }
  bool own_adjoint() const { return keeps_symmetry_ && analysis_.hermitian(); }

  void load(const Matrix& a) {
    subdomains_.load(a, absorption(a));
    analysis_.run(stack());
  }

  /// As kernels::CloseCutRows has it. Added up, subdomains that absorb would only do worse.
  double absorption(const Matrix& a) const {
    if (!is_complex(a.dtype) || additive_ || whole_.opposed_share < opposed_in_waves) return 0;
    const double sum = with_scalar(a.dtype, [&]<class T>(T) {
      return reduce(a.device(), {a.nnz()}, kernels::SumImaginaryParts<T>{a.values.as<T>()})
          .value[0];
    });
    return sum_over(whole_.halo, sum) > 0 ? 1 : -1;
  }

  void run(ConstView r, View z, bool adjoint) const {
    using Rows = Subdomains::Rows;
    const Rows narrow = additive_ ? Rows::all : Rows::run;
    subdomains_.spread(adjoint ? narrow : Rows::all, r, b_);
    if (solver_) {
      // One rank's share of a residual may change by any factor between applications.
      solver_->calibrate(b_);
      adjoint && !own_adjoint() ? solver_->apply_adjoint(b_, x_) : solver_->apply(b_, x_);
    }
    subdomains_.collect(adjoint ? Rows::all : narrow, x_, z);
  }

  const Analysis& whole_;
  bool additive_;
  Subdomains subdomains_;
  /// Of the stack.
  Analysis analysis_;
  std::optional<LinearOperator> no_product_;
  Hints no_hints_;
  /// They differ from rank to rank, so the solver, whose ranks decide alike, does not see them.
  std::vector<BuiltHierarchy> hierarchies_;
  /// Null on a rank without rows.
  std::unique_ptr<Preconditioner> solver_;
  bool keeps_symmetry_ = false;
  bool follows_structure_ = false;
  Block b_;
  Block x_;
};

Profile profile_of_schwarz(const NodeSpec& node) {
  const NodeSpec solver = subdomain_solver(node);
  Profile profile = solver.profile();
  profile.complex_symmetric =
      is_additive(node) && (profile.complex_symmetric || solver.type == &direct_type);
  if (!is_additive(node)) profile.symmetry = Profile::Symmetry::lost;
  if (profile.definite != Profile::Definite::always)
    profile.definite = Profile::Definite::with_matrix;
  // Nothing joins the subdomains but their overlap.
  profile.multilevel = false;
  profile.launches += 2;
  if (solver.type == &direct_type) {
    profile.products *= 2;
    profile.launches += 100;
    profile.setup_products = 5000;
    profile.setup_launches = 5000;
    profile.slowness = 0.5;
  }
  return profile;
}

}  // namespace

extern constinit const PreconditionerType schwarz_type{
    .name = "schwarz",
    .parameters = {&schwarz_overlap, &schwarz_subdomains, &schwarz_form, &schwarz_solver},
    .derives = true,
    .profile_of = profile_of_schwarz,
    // The last resort where one rank cannot factor the whole.
    .rank =
        [](const Situation& now) {
          const HaloPtr& halo = now.properties.halo;
          const bool robust = now.method.minimises_error ||
                              (now.method.minimises_residual && !now.method.is_hermitian());
          return halo && halo->holders() > 1 && robust ? 90 : 0;
        },
    .propose =
        [](const Situation& now) {
          return now.method.is_hermitian() ? Node("schwarz", {{"form", "additive"}})
                                           : Node("schwarz");
        },
    .make = [](const NodeSpec& node, const NodeSetup& setup) -> std::unique_ptr<Preconditioner> {
      return std::make_unique<Schwarz>(node, setup);
    }};

}  // namespace sparsa::detail
