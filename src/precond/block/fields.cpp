// Block Jacobi and block Gauss-Seidel over the fields of a coupled system.
#include "core/message.hpp"
#include "precond/block/field_labels.hpp"
#include "precond/tree/composite.hpp"
#include "precond/tree/derived.hpp"

namespace sparsa::detail {
namespace {

enum class FieldSweep { triangular, diagonal, symmetric };
constinit const Parameter field_sweep{
    "form", Parameter::Kind::word, {"triangular", "diagonal", "symmetric"}};
constinit const Parameter field_parts{"parts", Parameter::Kind::nodes};

FieldSweep field_sweep_of(const NodeSpec& node) {
  const bool implied = !node.settings.has(field_sweep) && node.serves_symmetric_method();
  return implied ? FieldSweep::symmetric : node.settings.get<FieldSweep>(field_sweep);
}

class FieldSplit final : public DerivedPreconditioner {
 public:
  FieldSplit(const NodeSpec& node, const NodeSetup& setup)
      : DerivedPreconditioner(setup), form_(field_sweep_of(node)) {
    const FieldLabels labels(node, setup);
    const std::size_t count = labels.names.size();
    if (!labels.numbers) fail(node.label(), " needs a label for each unknown, in `fields`");
    if (node.children.size() > 1 && node.children.size() != count) {
      fail(node.key(field_parts), " has ", node.children.size(), " items, but there are ", count,
           " fields; give one for each, or one for all");
    }
    const Divided& a = derivation.source();
    for (std::size_t k = 0; k < count; ++k) {
      const Subset rows(labels.numbers, a.rows(), static_cast<int>(k));
      const NodeSpec* child =
          node.children.empty() ? nullptr : &node.children[k % node.children.size()];
      fields_.push_back({rows,
                         &add_inverse(derivation.part(a, rows, rows), child, setup,
                                      join("the block of field ", labels.names[k])),
                         &add_work(rows.size()), &add_work(rows.size()), &add_work(rows.size())});
      if (child == nullptr && fields_.back().inverse->analysis().empty_row >= 0 &&
          setup.analysis.empty_row < 0) {
        fail("the block of field ", labels.names[k], " has a row of zeros, so ", node.label(),
             " cannot invert it; for constraints use schur");
      }
    }
    for (std::size_t row = 0; row < count; ++row) {
      for (std::size_t column = 0; column < count; ++column) {
        const bool used = form_ == FieldSweep::symmetric
                              ? column != row
                              : form_ == FieldSweep::triangular && column < row;
        if (!used) continue;
        const Divided& part = derivation.part(a, fields_[row].rows, fields_[column].rows);
        if (sum_over(a.halo, part.nnz()) > 0)
          couplings_.push_back({row, column, &add_product(part)});
      }
    }
  }

 private:
  struct Field {
    Subset rows;
    const DerivedOperator* inverse;
    const Block* r;
    const Block* z;
    const Block* spare;
  };
  struct Coupling {
    std::size_t row;
    std::size_t column;
    const DerivedOperator* product;
  };

  void run(ConstView r, View z, bool adjoint) const override {
    for (const Field& field : fields_) field.rows.gather(r, *field.r);
    const std::size_t count = fields_.size();
    // The adjoint of a sweep in one direction is a sweep in the other.
    const bool backward = adjoint && form_ == FieldSweep::triangular;
    for (std::size_t k = 0; k < count; ++k) relax(backward ? count - 1 - k : k, backward, adjoint);
    if (form_ == FieldSweep::symmetric) {
      for (std::size_t k = 2; k <= count; ++k) relax(count - k, true, adjoint);
    }
    for (const Field& field : fields_) field.rows.scatter(*field.z, z);
  }

  /// r_k -= A_kj z_j, for the fields j that the sweep has passed; z_k = M_k r_k
  void relax(std::size_t k, bool backward, bool adjoint) const {
    const Field& field = fields_[k];
    for (const auto& [row, column, product] : couplings_) {
      const std::size_t from = adjoint ? row : column;
      if ((adjoint ? column : row) != k || (from > k) != backward) continue;
      product->apply(*fields_[from].z, *field.spare, adjoint);
      add_blocks(*field.r, -1, *field.spare, *field.r);
    }
    field.inverse->apply(*field.r, *field.z, adjoint);
  }

  FieldSweep form_;
  std::vector<Field> fields_;
  std::vector<Coupling> couplings_;
};

Profile profile_of_fields(const NodeSpec& node) {
  Profile profile = node.children.empty() ? amg_type.profile : joint_profile(node);
  const FieldSweep form = field_sweep_of(node);
  if (form == FieldSweep::triangular) profile.symmetry = Profile::Symmetry::lost;
  const double sweeps = form == FieldSweep::symmetric ? 1.5 : 1;
  profile.products = sweeps * (profile.products + 1);
  // As if there were two fields.
  profile.launches = sweeps * 2 * (profile.launches + 4);
  profile.setup_launches *= 2;
  return profile;
}

/// Other hints serve multigrid on the whole matrix better.
int rank_of_fields(const Situation& now) {
  if (now.dominant || now.small || now.hints.coordinates.buffer ||
      now.properties.zero_diagonal_row >= 0) {
    return 0;
  }
  const FieldLabels labels(now.hints.fields, "fields", now.properties.halo);
  return labels.names.size() > 1 && labels.constraints(now.a, now.properties) == 0 ? structure_rank
                                                                                   : 0;
}

}  // namespace

extern constinit const PreconditionerType fields_type{
    .name = "fields",
    .parameters = {&fields_parameter, &field_sweep, &field_parts},
    .derives = true,
    .profile_of = profile_of_fields,
    .rank = rank_of_fields,
    .propose =
        [](const Situation& now) {
          const bool general = now.method.needs == MatrixKind::general;
          return Node("fields", {{"form", general ? "triangular" : "symmetric"}});
        },
    .make = [](const NodeSpec& node, const NodeSetup& setup) -> std::unique_ptr<Preconditioner> {
      return std::make_unique<FieldSplit>(node, setup);
    }};

}  // namespace sparsa::detail
