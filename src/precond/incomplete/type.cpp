// ilu and ic: the choice of their nodes and their order.
#include "precond/amg/type.hpp"

#include "comm/halo.hpp"
#include "precond/amg/coarsening/block_matrix.hpp"
#include "precond/incomplete/fill.hpp"
#include "precond/incomplete/flow.hpp"
#include "precond/incomplete/shifted.hpp"
#include "precond/matrix_copy.hpp"
#include "precond/own_block.hpp"

namespace sparsa::detail {
namespace {

constinit const Parameter fill_level_parameter{
    .name = "level", .kind = Parameter::Kind::integer, .most = highest_fill_level};
constinit const Parameter row_order_parameter{
    "order", Parameter::Kind::word, {"auto", "natural", "multicolour", "flow"}};

/// With more `backflow` a matrix is not nearly triangular. Vortices on a mesh have up to 0.05.
constexpr double most_backflow = 0.15;
/// A FlowSurvey's, at a cell Peclet number of about 10,000.
constexpr double negligible_diffusion = 0.02;
/// A refresh orders anew if it has grown by this much.
constexpr double most_new_backflow = 0.02;

std::unique_ptr<SingleLevel> factor_on(const Matrix& a, FactorLayout layout, bool cholesky) {
  return layout.nodes.size > 1 ? factor_by_nodes(a, std::move(layout))
                               : factor_by_entries(a, std::move(layout), cholesky);
}

/// Factors in the order of a flow, which may turn.
class FollowingFlow final : public SingleLevel {
 public:
  FollowingFlow(const Matrix& a, NodeGraph graph, RowGroups groups, bool cholesky, int level)
      : graph_(std::move(graph)), cholesky_(cholesky), level_(level) {
    lay_out(a, std::move(groups));
  }

  bool refresh(const Matrix& a) override {
    if (backflow(a, graph_.nodes, groups_) <= backflow_ + most_new_backflow) {
      return factors_->refresh(a);
    }
    lay_out(a, order_by_flow(a, graph_).groups);
    return false;
  }

  void reserve(int columns) override { factors_->reserve(columns); }
  void apply(ConstView x, View y) override { factors_->apply(x, y); }
  void prepare_adjoint() override { factors_->prepare_adjoint(); }
  void apply_adjoint(ConstView x, View y) override { factors_->apply_adjoint(x, y); }
  double shift() const override { return factors_->shift(); }
  std::string summary() const override { return factors_->summary(); }

 private:
  void lay_out(const Matrix& a, RowGroups groups) {
    factors_ = factor_on(a, {graph_, RowOrder::flow, level_, groups}, cholesky_);
    groups_ = std::move(groups);
    backflow_ = backflow(a, graph_.nodes, groups_);
  }

  NodeGraph graph_;
  bool cholesky_;
  int level_;
  RowGroups groups_;
  double backflow_ = 0;
  std::unique_ptr<SingleLevel> factors_;
};

int detected_node_size(const Pattern& a, Index first_row) {
  // One lane takes a whole row of blocks.
  if (a.nnz == 0 || static_cast<double>(a.longest_row) > 32 * a.mean_row()) return 1;
  const int size = detect_block_size(a);
  return first_row % size == 0 ? size : 1;
}

template <bool Cholesky>
std::unique_ptr<Preconditioner> make_incomplete_node(const NodeSpec& node, const NodeSetup& setup) {
  const SingleLevelSettings settings{
      .hermitian = setup.analysis.hermitian(),
      .block_size = node.settings.has(block_size_parameter)
                        ? node.settings.get<int>(block_size_parameter)
                        : setup.amg.block_size,
      .order = node.settings.get<RowOrder>(row_order_parameter),
      .level = node.settings.get<int>(fill_level_parameter),
      .first_row = setup.halo() ? setup.halo()->first() : 0};
  return on_own_block(setup,
                      [&](const Matrix& a) { return make_incomplete(a, Cholesky, settings); });
}

/// Whether one sweep along a flow is likely to beat multigrid.
bool is_advection(const Situation& now) {
  const Analysis& found = now.properties;
  if (now.successor || now.dominant || now.small || found.hermitian()) return false;
  // Multigrid copes with finite volumes, whose coupling is 1, and it is the more parallel.
  const bool serial = now.a.pattern.device.is_cpu() && !found.halo;
  if (!serial && found.coupling <= 1.001) return false;
  const FlowSurvey flow = survey_flow(now.a, found.halo ? found.halo->first() : 0, found.halo);
  if (flow.node_size > 1) return true;
  if (flow.node_size == 0 || !serial || flow.diffusion > negligible_diffusion) return false;
  const Matrix a = copy_of(now.a);
  return !order_by_flow(a, {a.pattern, {static_cast<int>(a.rows())}}).recirculates;
}

int rank_of_ilu(const Situation& now) {
  // It takes zeros on the diagonal, but they often make it worse than nothing.
  if (!now.successor && now.properties.zero_diagonal_row >= 0) return 0;
  return is_advection(now) ? 5 : 20;
}

constexpr Profile incomplete_profile(Profile::Symmetry symmetry) {
  return {.symmetry = symmetry,
          .complex_symmetric = true,
          .products = 2.5,
          .launches = 30,
          .setup_products = 40,
          .setup_launches = 300,
          .slowness = 1};
}

}  // namespace

std::unique_ptr<SingleLevel> make_incomplete(const Matrix& a, bool cholesky,
                                             const SingleLevelSettings& settings) {
  const bool stated = settings.order == RowOrder::flow;
  const bool open = settings.order == RowOrder::automatic && !cholesky && !settings.hermitian;
  const FlowSurvey flow = stated || open ? survey_flow(a, settings.first_row) : FlowSurvey();
  const int size = cholesky                  ? 1
                   : settings.block_size > 0 ? settings.block_size
                   : flow.node_size > 0      ? flow.node_size
                                             : detected_node_size(*a.pattern, settings.first_row);
  NodeGraph graph(a.pattern,
                  {static_cast<int>(a.rows()), size, static_cast<int>(settings.first_row % size)});
  if (a.rows() > 0 && (stated || (flow.node_size > 0 && size % flow.node_size == 0))) {
    FlowOrder found = order_by_flow(a, graph);
    // Around a vortex it takes many iterations in any order, and on a GPU each level is a wait.
    const bool slow = found.recirculates && size == 1 && !a.device().is_cpu();
    if (stated || (!slow && backflow(a, graph.nodes, found.groups) <= most_backflow)) {
      return std::make_unique<FollowingFlow>(a, std::move(graph), std::move(found.groups), cholesky,
                                             settings.level);
    }
  }
  FactorLayout layout(graph, settings.order, settings.level);
  graph.pattern.reset();
  return factor_on(a, std::move(layout), cholesky);
}

extern constinit const PreconditionerType ilu_type{
    .name = "ilu",
    .parameters = {&fill_level_parameter, &block_size_parameter, &row_order_parameter},
    .built_on_structure = false,
    .profile = incomplete_profile(Profile::Symmetry::unsure),
    .rank = rank_of_ilu,
    .make = make_incomplete_node<false>};

extern constinit const PreconditionerType ic_type{
    .name = "ic",
    .parameters = {&fill_level_parameter, &row_order_parameter},
    .needs = PreconditionerType::Needs::definite,
    .built_on_structure = false,
    .profile = incomplete_profile(Profile::Symmetry::kept),
    .make = make_incomplete_node<true>};

}  // namespace sparsa::detail
