// The constrained pressure residual (Wallis, 1983), for nodes with one elliptic unknown.
#include <algorithm>
#include <bit>

#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "precond/amg/type.hpp"
#include "precond/block/kernels/node_fields.hpp"
#include "precond/block/node_fields.hpp"
#include "precond/tree/derived.hpp"
#include "precond/tree/reading.hpp"

namespace sparsa::detail {

namespace {

constinit const Parameter pressure_parameter{
    .name = "pressure", .kind = Parameter::Kind::integer, .most = kernels::largest_node - 1};
constinit const Parameter cpr_sweeps{
    .name = "sweeps", .kind = Parameter::Kind::integer, .least = 1, .most = 100};
constinit const Parameter pressure_stage{"first", Parameter::Kind::node};
constinit const Parameter whole_stage{"second", Parameter::Kind::node};

/// A field with this lead settles the matter. Larger nodes win only by the margin.
constexpr double clear_lead = 0.7;
constexpr double lead_margin = 0.1;

struct PressureNodes {
  NodeNumbering nodes;
  EllipticField pressure;
};

/// The likeliest nodes of this size, or of any if it is 0. Labels that can stand for nodes do.
std::optional<PressureNodes> find_pressure_nodes(MatrixView a, const HaloPtr& halo,
                                                 const Hints& hints, int size) {
  if (hints.fields.buffer) {
    const std::optional<NodeNumbering> nodes = nodes_from_labels(hints.fields, halo);
    if (nodes && (size == 0 || size == nodes->size)) {
      return PressureNodes{*nodes, find_elliptic_field(a, halo, *nodes)};
    }
  }
  std::optional<PressureNodes> best;
  for (const NodeNumbering& nodes : guess_nodes(a, halo, size)) {
    const EllipticField found = find_elliptic_field(a, halo, nodes);
    if (!best || found.lead() > best->pressure.lead() + lead_margin) best = {nodes, found};
    if (found.lead() >= clear_lead) break;
  }
  return best;
}

PressureNodes stated_nodes(const Divided& a, const NodeSpec& node, const NodeSetup& setup) {
  const bool own = node.settings.has(block_size_parameter);
  const int size = own ? node.settings.get<int>(block_size_parameter) : setup.amg.block_size;
  const std::string key = own ? node.key(block_size_parameter) : "block_size";
  if (size == 1) fail(key, " is 1, but ", node.label(), " needs nodes of at least 2 unknowns");
  if (const Index rows = sum_over(a.halo, a.rows()); size > 0 && rows % size != 0) {
    fail(key, " is ", size, ", which does not divide the matrix's ", rows, " rows");
  }
  std::optional<PressureNodes> found = find_pressure_nodes(a, a.halo, setup.hints, size);
  if (!found && size == 0) {
    fail(node.label(),
         " finds no nodes of several unknowns in the matrix; give its block_size, or "
         "fields with the same number of unknowns in each");
  }
  if (!found) {
    const NodeNumbering consecutive{.size = size};
    found = {consecutive, find_elliptic_field(a, a.halo, consecutive)};
  }
  if (node.settings.has(pressure_parameter)) {
    found->pressure.field = node.settings.get<int>(pressure_parameter);
  }
  if (found->pressure.field >= found->nodes.size) {
    fail(node.key(pressure_parameter), " is ", found->pressure.field, ", but each node has only ",
         found->nodes.size, " unknowns, which count from 0");
  }
  return std::move(*found);
}

/// A sweep carries a front across one rank, or on a GPU across as many cells as there are colours.
int usual_sweeps(const Divided& a) {
  const auto ranks = static_cast<unsigned>(a.halo ? std::max(a.halo->holders(), 1) : 1);
  return std::clamp(static_cast<int>(std::bit_width(ranks)), a.device().is_cpu() ? 1 : 2, 6);
}

/// M = P C R + S (I - A P C R). P puts pressures in their places. R has the quasi-IMPES weights,
/// which are the pressure's row of the inverse of each node's diagonal block. C stands for the
/// inverse of R A P, and S, which is some sweeps of the second stage, for that of A.
class Cpr final : public DerivedPreconditioner {
 public:
  Cpr(const NodeSpec& node, const NodeSetup& setup) : DerivedPreconditioner(setup) {
    const PressureNodes found = stated_nodes(derivation.source(), node, setup);
    size_ = found.nodes.size;
    field_ = found.pressure.field;
    const Divided& a = numbered_by_node(found.nodes);
    const Buffer labels = Buffer::of<int>(a.device(), a.rows());
    const Divided& r = derive_weights(a, labels);
    pressures_.emplace(labels, a.rows(), 1);
    const Subset all(Buffer::of<int>(a.device(), a.rows()).fill(0), a.rows(), 0);
    const Divided& ap = derivation.part(a, all, *pressures_);

    const NodeSpec multigrid{&amg_type};
    // A GPU would wait for each level of the flow.
    const NodeSpec incomplete =
        read_tree(a.device().is_cpu() ? Node("ilu", {{"order", "flow"}}) : Node("ilu"));
    const auto stage = [&](const Parameter& role, const NodeSpec& standard) {
      return node.child(role) != nullptr ? node.child(role) : &standard;
    };
    AmgSettings scalar;
    scalar.block_size = 1;
    c_ = &add_inverse(derivation.product(r, ap), stage(pressure_stage, multigrid), setup,
                      "cpr's pressure matrix", scalar);
    AmgSettings nodal;
    nodal.block_size = size_;
    s_ = &add_inverse(a, stage(whole_stage, incomplete), setup, "cpr's second stage", nodal);
    r_ = &add_product(r);
    ap_ = &add_product(ap);
    given_ = &add_work(r.rows());
    solved_ = &add_work(r.rows());
    left_ = &add_work(a.rows());
    sweeps_ = node.settings.has(cpr_sweeps) ? node.settings.get<int>(cpr_sweeps) : usual_sweeps(a);
    if (sweeps_ == 1) return;
    // So few products do not repay a second copy of the largest matrix.
    a_ = &add_product(a, Storage::shared);
    unswept_ = &add_work(a.rows());
    step_ = &add_work(a.rows());
  }

 private:
  const Divided& numbered_by_node(const NodeNumbering& nodes) {
    std::optional<Divided> permutation = renumbering(derivation.source(), nodes);
    if (!permutation) return derivation.source();
    const Divided& q = derivation.hold(std::move(*permutation));
    const Divided& back = derivation.adjoint(q);
    enter_ = &add_product(back);
    leave_ = &add_product(q);
    entered_ = &add_work(back.rows());
    result_ = &add_work(back.rows());
    return derivation.product(back, derivation.product(derivation.source(), q));
  }

  /// Also labels the pressures with 1.
  const Divided& derive_weights(const Divided& a, const Buffer& labels) {
    const Index rows = a.rows();
    const kernels::NodeFields layout{size_, static_cast<int>(rows / size_), 0, false};
    const Buffer offsets = Buffer::of<Index>(a.device(), layout.nodes + 1);
    const Buffer columns = Buffer::of<int>(a.device(), rows);
    map(a.device(), rows + 1,
        kernels::ListNodeUnknowns{rows, size_, field_, offsets.as<Index>(), columns.as<int>(),
                                  labels.as<int>()});
    const Divided& r = derivation.hold(
        {allocate_values(make_pattern(layout.nodes, rows, rows, offsets, columns), a.dtype),
         a.halo ? std::make_shared<const Halo>(a.halo->reading({}), a.device()) : nullptr});
    derivation.step([&a, &r, layout, field = field_,
                     inverses = Block(a.device(), a.dtype, rows * size_)] {
      with_scalar(a.dtype, [&]<class T>(T) {
        map(a.device(), layout.nodes,
            kernels::InvertNodeDiagonals<T>{a.ref<T>(), layout, inverses.as<T>()});
        map(a.device(), a.rows(),
            kernels::PickInverseRows<T>{layout.size, field, inverses.as<T>(), r.values.as<T>()});
      });
    });
    return r;
  }

  void run(ConstView r, View z, bool adjoint) const override {
    const auto stages = adjoint ? &Cpr::run_adjoint : &Cpr::run_forward;
    if (enter_ == nullptr) return (this->*stages)(r, z);
    enter_->apply(r, *entered_, false);
    (this->*stages)(*entered_, *result_);
    leave_->apply(*result_, z, false);
  }

  /// z = S r
  void relax(ConstView r, View z, bool adjoint) const {
    s_->apply(r, z, adjoint);
    for (int done = 1; done < sweeps_; ++done) {
      a_->apply(z, *unswept_, adjoint);
      add_blocks(r, -1, *unswept_, *unswept_);
      s_->apply(*unswept_, *step_, adjoint);
      add_blocks(z, 1, *step_, z);
    }
  }

  void run_forward(ConstView r, View z) const {
    // p = C R r
    r_->apply(r, *given_, false);
    c_->apply(*given_, *solved_, false);
    // z = S (r - A P p) + P p
    ap_->apply(*solved_, *left_, false);
    add_blocks(r, -1, *left_, *left_);
    relax(*left_, z, false);
    with_scalar(z.dtype, [&]<class T>(T) {
      sweep(z.device, extent_of(*solved_),
            kernels::AddToField<T>{size_, field_, solved_->as<T>(), elements<T>(z)});
    });
  }

  void run_adjoint(ConstView r, View z) const {
    // z = S^H r
    relax(r, z, true);
    // z += R^H C^H (P^T r - (A P)^H z)
    ap_->apply(z, *solved_, true);
    pressures_->gather(r, *given_);
    add_blocks(*given_, -1, *solved_, *given_);
    c_->apply(*given_, *solved_, true);
    r_->apply(*solved_, *left_, true);
    add_blocks(z, 1, *left_, z);
  }

  int size_ = 0;
  int field_ = 0;
  std::optional<Subset> pressures_;
  const DerivedOperator* r_ = nullptr;
  const DerivedOperator* c_ = nullptr;
  const DerivedOperator* ap_ = nullptr;
  const DerivedOperator* s_ = nullptr;
  const Block* given_ = nullptr;
  const Block* solved_ = nullptr;
  const Block* left_ = nullptr;
  /// The rest are null for one sweep.
  int sweeps_ = 1;
  const DerivedOperator* a_ = nullptr;
  const Block* unswept_ = nullptr;
  const Block* step_ = nullptr;
  /// To the numbering by node and back, and the operands in it. Null if the system has it.
  const DerivedOperator* enter_ = nullptr;
  const DerivedOperator* leave_ = nullptr;
  const Block* entered_ = nullptr;
  const Block* result_ = nullptr;
};

int rank_of_cpr(const Situation& now) {
  // Scalar diffusion and upwinded convection have a coupling of 1, and so cost no look.
  const Analysis& found = now.properties;
  if (now.successor || now.small || found.hermitian() || now.method.needs != MatrixKind::general ||
      (found.zero_diagonal_row < 0 && found.coupling <= 1.001)) {
    return 0;
  }
  const auto nodes = find_pressure_nodes(now.a, found.halo, now.hints, 0);
  return nodes && nodes->pressure.is_alone() ? structure_rank : 0;
}

Profile profile_of_cpr(const NodeSpec& node) {
  Profile profile{.symmetry = Profile::Symmetry::lost,
                  .multilevel = true,
                  .products = 6,
                  .launches = 70,
                  .setup_products = 120,
                  .setup_launches = 1400};
  for (const NodeSpec& child : node.children) {
    profile.varies = profile.varies || child.profile().varies;
    profile.to_scale = profile.to_scale && child.profile().to_scale && child.type != &none_type;
  }
  return profile;
}

}  // namespace

extern constinit const PreconditionerType cpr_type{
    .name = "cpr",
    .parameters = {&block_size_parameter, &pressure_parameter, &pressure_stage, &whole_stage,
                   &cpr_sweeps},
    .built_on_structure = false,
    .derives = true,
    .profile_of = profile_of_cpr,
    .rank = rank_of_cpr,
    .make = [](const NodeSpec& node, const NodeSetup& setup) -> std::unique_ptr<Preconditioner> {
      return std::make_unique<Cpr>(node, setup);
    }};

}  // namespace sparsa::detail
