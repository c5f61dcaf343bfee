#include "precond/block/schur.hpp"

#include "core/message.hpp"
#include "precond/block/field_labels.hpp"
#include "precond/block/kernels/field_labels.hpp"
#include "precond/tree/composite.hpp"

namespace sparsa::detail {

constinit const Parameter schur_form{
    "form", Parameter::Kind::word, {"auto", "triangular", "diagonal", "full"}};
constinit const Parameter schur_approximation{
    "approximation",
    Parameter::Kind::word,
    {"auto", "additive", "diagonal", "simple", "commutator"}};
constinit const Parameter schur_matrix{"matrix", Parameter::Kind::matrix};
constinit const Parameter schur_augment{
    .name = "augment", .kind = Parameter::Kind::real, .most = 1e12};
constinit const Parameter schur_first{"first", Parameter::Kind::node};
constinit const Parameter schur_second{"second", Parameter::Kind::node};

namespace {

SchurForm schur_form_of(const NodeSpec& node) {
  const auto form = node.settings.get<SchurForm>(schur_form);
  return form == SchurForm::automatic && node.serves_symmetric_method() ? SchurForm::diagonal
                                                                        : form;
}

}  // namespace

Schur::Schur(const NodeSpec& node, const NodeSetup& setup, const SaddlePoint& blocks)
    : DerivedPreconditioner(setup),
      form_(schur_form_of(node)),
      constrained_(blocks.found),
      sign_(blocks.sign),
      first_(blocks.labels, setup.a.rows(), kernels::first_block),
      second_(blocks.labels, setup.a.rows(), kernels::second_block),
      border_(blocks.labels, setup.a.rows(), kernels::border_block) {
  const Index longest = std::max({first_.size(), second_.size(), border_.size()});
  spare_ = {&add_work(longest), &add_work(longest)};
  const Divided& a = derivation.source();
  Blocks parts{.node = node,
               .setup = setup,
               .g = derivation.part(a, first_, second_),
               .b = derivation.part(a, second_, first_),
               .c = derivation.part(a, second_, second_),
               .f = &derivation.part(a, first_, first_)};
  parts.w = inverse_diagonal(*parts.f, setup);
  Block second_diagonal;
  if (sum_over(a.halo, second_.size()) > 0) {
    g_ = &add_product(parts.g);
    augment(parts);
    add_first(parts);
    if (form_ == SchurForm::full) b_ = &add_product(parts.b);
    second_diagonal = add_second(parts);
  } else {
    add_first(parts);
  }
  if (sum_over(a.halo, border_.size()) > 0) add_border(parts.w, second_diagonal);
}

void Schur::solve_second(ConstView r, View z, bool adjoint) const {
  for (const Term& term : terms_) {
    const bool overwrites = &term == &terms_.front();
    ConstView x = r;
    for (std::size_t k = 0; k < term.chain.size(); ++k) {
      const DerivedOperator& next = *term.chain[adjoint ? term.chain.size() - 1 - k : k];
      const bool last = k + 1 == term.chain.size();
      const View y = overwrites && last ? z : first_rows(*spare_[k % 2], next.rows(adjoint));
      next.apply(x, y, adjoint);
      x = y;
    }
    if (!overwrites) {
      add_blocks(z, term.factor, x, z);
    } else if (term.factor != 1) {
      add_blocks(z, term.factor - 1, z, z);
    }
  }
}

void Schur::run(ConstView r, View z, bool adjoint) const {
  // Of [F G; 0 S], [F 0; B S] or both in turn. Their adjoints change places.
  const bool coupled = !terms_.empty() && form_ != SchurForm::diagonal;
  const bool lower = coupled && (adjoint || form_ == SchurForm::full);
  const bool upper = coupled && (!adjoint || form_ == SchurForm::full);
  const auto subtract = [&](const DerivedOperator* product, ConstView x, View from) {
    const View y = first_rows(*spare_[0], from.rows);
    product->apply(x, y, adjoint);
    add_blocks(from, -g_factor_, y, from);
  };
  first_.gather(r, r1_);
  second_.gather(r, r2_);
  if (lower || !upper) first_inverse_->apply(r1_, z1_, adjoint);
  if (lower) subtract(adjoint ? g_ : b_, z1_, r2_);
  solve_second(r2_, z2_, adjoint);
  if (upper) {
    subtract(adjoint ? b_ : g_, z2_, r1_);
    first_inverse_->apply(r1_, z1_, adjoint);
  }
  if (form_ == SchurForm::diagonal) {
    // It is to be positive definite, for minres.
    if (sign_ < 0) add_blocks(z1_, -2, z1_, z1_);
    if (second_negative_) add_blocks(z2_, -2, z2_, z2_);
  }
  first_.scatter(z1_, z);
  second_.scatter(z2_, z);

  if (border_inverse_ == nullptr) return;
  const View r3 = first_rows(*spare_[0], border_.size());
  const View z3 = first_rows(*spare_[1], border_.size());
  border_.gather(r, r3);
  border_inverse_->apply(r3, z3, adjoint);
  border_.scatter(z3, z);
}

namespace {

/// The fields that are constraints make the second block; failing that, the last field does.
SaddlePoint blocks_of(const NodeSpec& node, const NodeSetup& setup) {
  SaddlePoint blocks = saddle_point_of(setup.a, setup.analysis);
  const FieldLabels fields(node, setup);
  if (!fields.numbers) {
    if (blocks.labels) return {true, blocks.labels, blocks.sign};
    fail(node.label(), " finds no constraints in this matrix; label its unknowns with `fields`");
  }
  if (fields.names.size() < 2) fail(node.label(), " needs two fields, but all labels are equal");
  const unsigned constraints = fields.constraints(setup.a, setup.analysis);
  const Buffer labels = Buffer::of<int>(setup.a.device(), setup.a.rows());
  map(setup.a.device(), setup.a.rows(),
      kernels::LabelByField{fields.numbers.as<int>(),
                            constraints != 0 ? constraints : 1U << (fields.names.size() - 1),
                            blocks.found ? blocks.labels.as<int>() : nullptr, labels.as<int>()});
  return {constraints != 0, labels, blocks.labels ? blocks.sign : setup.analysis.sign()};
}

Profile profile_of_schur(const NodeSpec& node) {
  Profile profile = joint_profile(node);
  const NodeSpec* first = node.child(schur_first);
  const Profile cycle = first != nullptr ? first->profile() : amg_type.profile;
  const SchurForm form = schur_form_of(node);
  const double solves = form == SchurForm::full ? 2 : 1;
  if (form == SchurForm::automatic || form == SchurForm::triangular)
    profile.symmetry = Profile::Symmetry::lost;
  profile.definite =
      form == SchurForm::diagonal ? Profile::Definite::always : Profile::Definite::with_matrix;
  profile.multilevel = cycle.multilevel;
  profile.products = solves * cycle.products + 1;
  profile.launches = solves * cycle.launches + amg_type.profile.launches + 10;
  profile.setup_products = cycle.setup_products + 30;
  profile.setup_launches = cycle.setup_launches + amg_type.profile.setup_launches;
  return profile;
}

int rank_of_schur(const Situation& now) {
  if (now.small || now.method.needs == MatrixKind::definite) return 0;
  const FieldLabels fields(now.hints.fields, "fields", now.properties.halo);
  const bool found = fields.numbers ? fields.constraints(now.a, now.properties) != 0
                                    : saddle_point_of(now.a, now.properties).found;
  return found ? structure_rank : 0;
}

}  // namespace

extern constinit const PreconditionerType schur_type{
    .name = "schur",
    .parameters = {&fields_parameter, &schur_form, &schur_approximation, &schur_matrix,
                   &schur_augment, &schur_first, &schur_second},
    .derives = true,
    .profile_of = profile_of_schur,
    .rank = rank_of_schur,
    .propose =
        [](const Situation& now) {
          const bool general = now.method.needs == MatrixKind::general;
          return general ? Node("schur") : Node("schur", {{"form", "diagonal"}});
        },
    .make = [](const NodeSpec& node, const NodeSetup& setup) -> std::unique_ptr<Preconditioner> {
      return std::make_unique<Schur>(node, setup, blocks_of(node, setup));
    }};

}  // namespace sparsa::detail
