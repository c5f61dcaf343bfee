#include "precond/amg/type.hpp"

#include <cstdlib>

#include "analysis/finite_copy.hpp"
#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "precond/amg/kernels/phases.hpp"
#include "precond/amg/multigrid.hpp"
#include "precond/renumbered.hpp"

namespace sparsa::detail {

constinit const Parameter near_nullspace_parameter{"near_nullspace", Parameter::Kind::array};
constinit const Parameter coordinates_parameter{"coordinates", Parameter::Kind::array};
constinit const Parameter block_size_parameter{
    .name = "block_size",
    .kind = Parameter::Kind::integer,
    .most = AmgSettings::max_block_size,
    .complaint = "must be from 1 to 16, or 0 to detect it, not"};
constinit const Parameter coarsening_parameter{
    "coarsening", Parameter::Kind::word, {"auto", "aggregation", "unsmoothed", "classical"}};
constinit const Parameter smoother_parameter{
    "smoother", Parameter::Kind::word, {"auto", "chebyshev", "l1_jacobi"}};
constinit const Parameter precision_parameter{
    "precision", Parameter::Kind::word, {"auto", "single", "double"}};

namespace {

/// The unknowns for each node, as the number of nodes implies them. A node that lies on two ranks
/// has its coordinates on either.
int block_size_for(ConstView coordinates, const std::string& name, Index rows, Index stated,
                   const HaloPtr& halo) {
  const Index axes = coordinates.cols;
  if (axes != 2 && axes != 3) {
    fail(name, " must have a row of 2 or 3 for each node, but is ", shape_text(coordinates));
  }
  const Index with_rotations = axes == 2 ? 3 : 6;
  const Index all_nodes = sum_over(halo, coordinates.rows);
  const Index all_rows = sum_over(halo, rows);
  bool at_fault = true;
  for (const Index size : {axes, with_rotations}) {
    if (stated != 0 && stated != size) continue;
    const bool near = std::abs(coordinates.rows * size - rows) < size;
    if (all_nodes * size == all_rows && most_over(halo, !near) == 0) return static_cast<int>(size);
    at_fault = at_fault && !near;
  }
  // The ranks whose own numbers are right leave the error to those whose are not.
  if (most_over(halo, at_fault) && !at_fault) sum_over(halo, 0);
  if (!at_fault && halo) {
    fail("the ranks have coordinates of ", all_nodes, " nodes in all, which does not suit ",
         all_rows, " rows; give a node that lies on two ranks to only one");
  }
  fail(name, " is ", shape_text(coordinates), " but the matrix has ", rows, " rows",
       stated > 0 ? join(" and block_size is ", stated) : "", "; each node must have ", axes,
       " unknowns, or ", with_rotations, " with rotations");
}

void take_arrays(AmgSettings& settings, const NodeSpec& node, const Matrix& a) {
  const Dense* modes = node.settings.array(near_nullspace_parameter);
  const Dense* coordinates = node.settings.array(coordinates_parameter);
  const std::string modes_key = node.key(near_nullspace_parameter);
  const std::string coordinates_key = node.key(coordinates_parameter);
  if (modes != nullptr && coordinates != nullptr) {
    fail(modes_key, " and ", coordinates_key, " both give multigrid its modes; pass only one");
  }
  if (modes != nullptr) {
    settings.coordinates = {};
    settings.near_nullspace = take_modes(*modes, modes_key, a);
  }
  if (coordinates != nullptr) {
    settings.near_nullspace = {};
    settings.coordinates =
        finite_copy(*coordinates, coordinates_key.c_str(), a.device(), Dtype::float64);
  }
  if (coordinates != nullptr ||
      (settings.coordinates.buffer && node.settings.has(block_size_parameter))) {
    settings.block_size = block_size_for(settings.coordinates, coordinates_key, a.rows(),
                                         settings.block_size, settings.halo);
  }
  if (settings.coarsening == Coarsening::classical &&
      (coordinates != nullptr || settings.modes() > 1)) {
    fail("classical ", node.key(coarsening_parameter), " keeps only one mode, but ",
         modes != nullptr || settings.near_nullspace.buffer ? "near_nullspace" : "coordinates",
         " gives several; use aggregation");
  }
}

bool has_real_modes(const AmgSettings& settings) {
  const Block& modes = settings.near_nullspace;
  const kernels::FindImaginary find{modes.as<kernels::Complex<double>>()};
  const bool any =
      modes.buffer && reduce(modes.view.device, {modes.view.size()}, find).value[0] > 0;
  return !most_over(settings.halo, any);
}

std::unique_ptr<Preconditioner> make_multigrid(const NodeSpec& node, const NodeSetup& setup) {
  AmgSettings settings = with_parameters(setup.amg, node, setup.a);
  settings.hermitian = setup.analysis.hermitian();
  settings.complex_symmetric = setup.analysis.complex_symmetric() && has_real_modes(settings);
  const auto make = [&](const Matrix& a) {
    auto made = std::make_unique<Multigrid>(a, std::move(settings));
    setup.hierarchies.push_back({made.get(), &a});
    return made;
  };
  // The unknowns of a node must stay together, and as they are they share their reads.
  if (settings.halo || settings.block_size > 1) return make(setup.a);
  std::optional<Renumbering> numbering = Renumbering::if_worthwhile(*setup.a.pattern);
  if (!numbering) return make(setup.a);
  if (const Block modes = settings.near_nullspace; modes.buffer) {
    settings.near_nullspace =
        Block(modes.view.device, modes.view.dtype, modes.view.rows, modes.view.cols);
    numbering->to_new(modes, settings.near_nullspace);
  }
  auto made = std::make_unique<Renumbered>(std::move(*numbering), setup.a, make);
  setup.hierarchies.back().bytes_of_copy = made->bytes();
  return made;
}

}  // namespace

Block take_modes(ConstView modes, const std::string& name, const Matrix& a) {
  if (modes.rows != a.rows()) {
    fail(name, " is ", shape_text(modes), ", but its vectors are its columns and the matrix has ",
         a.rows(), " rows");
  }
  if (modes.cols < 1 || modes.cols > AmgSettings::max_modes) {
    fail(name, " must have from 1 to ", AmgSettings::max_modes, " columns, but has ", modes.cols);
  }
  return finite_copy(modes, name.c_str(), a.device(), widened(a.dtype));
}

AmgSettings with_parameters(AmgSettings settings, const NodeSpec& node, const Matrix& a) {
  const auto take = [&]<class Value>(const Parameter& parameter, Value& value) {
    if (node.settings.has(parameter)) value = node.settings.get<Value>(parameter);
  };
  take(coarsening_parameter, settings.coarsening);
  take(smoother_parameter, settings.smoother);
  take(block_size_parameter, settings.block_size);
  if (const auto stated = node.settings.get<Precision>(precision_parameter);
      stated != Precision::automatic) {
    settings.double_precision = stated == Precision::full;
    settings.may_promote = false;
  }
  if (const int size = node.settings.get<int>(block_size_parameter); size > 0) {
    if (const Index rows = sum_over(settings.halo, a.rows()); rows % size != 0) {
      fail(node.key(block_size_parameter), " is ", size, ", which does not divide the matrix's ",
           rows, " rows");
    }
  }
  take_arrays(settings, node, a);
  return settings;
}

constinit const PreconditionerType amg_type{
    .name = "amg",
    .parameters = {&near_nullspace_parameter, &coordinates_parameter, &block_size_parameter,
                   &coarsening_parameter, &smoother_parameter, &precision_parameter},
    .needs = PreconditionerType::Needs::diagonal,
    .profile = {.symmetry = Profile::Symmetry::kept,
                .complex_symmetric = true,
                .multilevel = true,
                .products = 5,
                .launches = 30,
                .setup_products = 100,
                .setup_launches = 1000},
    // After cg has failed, a hierarchy would most likely be indefinite too.
    .rank =
        [](const Situation& now) {
          if (now.successor || now.dominant || now.small) return 0;
          return now.properties.has_one_sign() ? 10 : 0;
        },
    .make = make_multigrid};

}  // namespace sparsa::detail
