#include "solve/resolved_options.hpp"

#include <algorithm>

#include "device/dispatch.hpp"
#include "precond/amg/type.hpp"
#include "precond/block/edge_mesh.hpp"
#include "precond/tree/taking.hpp"

namespace sparsa::detail {
namespace {

std::optional<NullVectors> take_nullspace(const SolverOptions& options, NullspaceWord word,
                                          const Matrix& a) {
  // Loose enough for values that were printed, or vectors that were computed.
  const auto tolerance = [&](Dtype dtype) {
    return is_single(dtype) || is_single(a.dtype) ? 1e-5 : 1e-8;
  };
  if (const Dense* vectors = std::get_if<Dense>(&options.nullspace)) {
    return NullVectors{take_modes(*vectors, "nullspace", a), tolerance(vectors->dtype())};
  }
  if (word == NullspaceWord::none) return std::nullopt;
  if (word == NullspaceWord::constant) return NullVectors{{}, tolerance(a.dtype)};
  // With "auto" the tolerance is tight, so that a nearly singular matrix is not taken for singular.
  return NullVectors{{}, kernels::zero_sum_tolerance(is_single(a.dtype)), true};
}

Hints take_hints(const SolverOptions& options, const ResolvedOptions& resolved, const Matrix& a) {
  const HaloPtr& halo = resolved.halo;
  Hints hints;
  if (options.fields) hints.fields = take_labels(*options.fields, "fields", a);
  if (options.coordinates) {
    hints.coordinates = take_points(*options.coordinates, "coordinates", a.device());
  }
  if (options.gradient) {
    if (!options.coordinates) fail("gradient needs coordinates too: a row for each of its columns");
    hints.gradient = take_gradient(*options.gradient, "gradient", a, halo, hints.coordinates);
    if (!resolved.product) {
      EdgeMesh({a, halo}, hints.gradient, hints.coordinates).require_no_curl(a, "gradient");
    }
  }
  return hints;
}

/// Whether the coordinates are those of a mesh's vertices, or of only some of the unknowns, as in a
/// system with multipliers. Then they say nothing to a multigrid of the whole matrix.
bool locate_only_a_part(const SolverOptions& options, const ResolvedOptions& resolved,
                        const Matrix& a) {
  const auto in_tree = [&](std::string_view name) {
    return std::ranges::any_of(resolved.tree.entries(),
                               [&](const auto& entry) { return entry.first.ends_with(name); });
  };
  if (options.gradient || in_tree("gradient")) return true;
  const Index axes = options.coordinates->cols();
  const Index nodes = sum_over(resolved.halo, options.coordinates->rows());
  const Index with_rotations = axes == 2 ? 3 : 6;
  if (nodes == 0 || nodes * axes >= resolved.rows || resolved.product) return false;
  if (nodes * with_rotations != resolved.rows && (options.fields || in_tree("fields"))) return true;
  Analysis found(a.device(), a.dtype, a.rows(), resolved.halo);
  found.run(a);
  return !found.has_one_sign();
}

AmgSettings amg_settings(const SolverOptions& options, const ResolvedOptions& resolved,
                         const Matrix& a) {
  NodeSpec flat{.type = &amg_type, .path = "", .settings = resolved.settings};
  const auto lend = [&](const Parameter& parameter, const std::optional<Dense>& array) {
    if (array) flat.settings.set(parameter, {std::shared_ptr<void>(), &*array});
  };
  lend(near_nullspace_parameter, options.near_nullspace);
  if (options.coordinates && !locate_only_a_part(options, resolved, a)) {
    lend(coordinates_parameter, options.coordinates);
  }
  AmgSettings settings;
  settings.halo = resolved.halo;
  settings.expects_refresh = resolved.settings.get<Reuse>(reuse_parameter) == Reuse::refresh;
  return with_parameters(settings, flat, a);
}

/// A solve is to take at most 8 times the matrix's bytes, and its other parts take over half of
/// that. With deflation and multigrid, a cycle of 11 took at most a tenth more iterations than one
/// of 30 on Stokes, Darcy, reservoir and plate problems.
Index lean_restart_for(const Matrix& a, Index rows, const HaloPtr& halo) {
  constexpr double share = 3.4;
  constexpr double trifling_bytes = 32 << 20;
  constexpr Index shortest = 11;
  const auto scalar = static_cast<double>(size_of(a.dtype));
  const auto entries = static_cast<double>(sum_over(halo, a.nnz()));
  const auto length = static_cast<double>(std::max<Index>(rows, 1));
  const double room = std::max(share * (entries * (scalar + 4) + 4 * length), trifling_bytes);
  return std::max(shortest, (static_cast<Index>(room / (length * scalar)) - 3) / 2);
}

}  // namespace

ResolvedOptions::ResolvedOptions(const Matrix& a, const SolverOptions& options,
                                 std::optional<LinearOperator> product, HaloPtr halo)
    : ReadOptions(options),
      halo(std::move(halo)),
      rows(sum_over(this->halo, a.rows())),
      lean_restart(lean_restart_for(a, rows, this->halo)),
      product(std::move(product)),
      nullspace(take_nullspace(options, settings.get<NullspaceWord>(nullspace_parameter), a)),
      hints(take_hints(options, *this, a)),
      amg(amg_settings(options, *this, a)),
      reuse(settings.get<Reuse>(reuse_parameter)) {
  if (method == &direct_method && preconditioner && !states(none_type) &&
      !states(regularised_type)) {
    fail("method \"direct\" takes no preconditioner; leave that option out");
  }
  if (this->product && nullspace && !nullspace->tentative) {
    fail("the option nullspace needs the entries of a matrix, and an operator has none");
  }
  if (nullspace && amg.modes() == 0 &&
      (nullspace->count() == 1 || amg.coarsening != Coarsening::classical)) {
    amg.near_nullspace = nullspace->vectors;
  }
}

Settings ResolvedOptions::settings_with(const NodeSpec& node) const {
  Settings made = settings;
  const bool by_default = settings.real(restart_parameter) == restart_parameter.standard &&
                          !settings.has(deflation_parameter);
  if (by_default && !product && node.profile().multilevel) {
    made.set(restart_parameter,
             std::min(restart_parameter.standard, static_cast<double>(lean_restart)));
  }
  return made;
}

}  // namespace sparsa::detail
