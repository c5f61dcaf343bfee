#include "petsc/offers.hpp"

#include <algorithm>

#include "core/message.hpp"
#include "solve/options.hpp"

namespace sparsa::detail {
namespace {

constexpr Index largest_petsc_block = 16;

bool is_among(std::string_view type, std::initializer_list<std::string_view> types) {
  return std::ranges::find(types, type) != types.end();
}

std::string mode_in(const PetscOptions& options) {
  const auto found = options.find("mode");
  return found != options.end() ? found->second : "auto";
}

void state_options(const PetscOptions& options, SolverOptions& stated) {
  for (const auto& [name, value] : options) {
    if (name != "mode") stated.set(name, value);
  }
}

enum class Taken { all, all_but_nullspace, none };

PetscOffer offer_of(const PetscOptions& options, const PetscHints& hints, Taken taken) {
  PetscOffer offer;
  if (taken == Taken::none) return offer;
  const auto note = [&](const auto&... parts) {
    offer.hints += join(offer.hints.empty() ? "" : ", ", parts...);
  };
  if (hints.block_size > 1 && hints.block_size <= largest_petsc_block) {
    offer.options.block_size = hints.block_size;
    note("block size ", hints.block_size);
  }
  if (const ConstView null = hints.nullspace.view(); null.cols > 0 && taken == Taken::all) {
    offer.options.nullspace = Dense(null);
    note("null space of ", null.cols);
  }
  if (const ConstView modes = hints.near_nullspace.view(); modes.cols > 0) {
    offer.options.near_nullspace = Dense(modes);
    note("near-null space of ", modes.cols);
  }
  if (const ConstView points = hints.coordinates.view(); points.cols > 0) {
    offer.options.coordinates = Dense(points);
    note("coordinates");
  }
  // "auto" would split a solid's displacements, which multigrid does better to keep together.
  const bool stated = options.contains("preconditioner") || options.contains("preconditioner.type");
  const bool solid =
      hints.fields_are_components && (offer.options.near_nullspace || offer.options.coordinates);
  if (hints.fields.view().cols > 0 && (stated || !solid)) {
    offer.options.fields = Dense(hints.fields.view());
    note("fields");
  }
  return offer;
}

}  // namespace

void check_petsc_options(const PetscOptions& options) {
  check_choice("mode", mode_in(options), {"auto", "solve", "apply"});
  SolverOptions stated;
  state_options(options, stated);
  static_cast<void>(ReadOptions(stated));
}

PetscRole::PetscRole(const std::string& ksp_type, const PetscOptions& options) {
  const std::string mode = mode_in(options);
  solves = mode == "auto" ? ksp_type.empty() || is_preonly(ksp_type) : mode == "solve";
  if (solves) return;
  if (is_among(ksp_type, {"cg", "fcg", "groppcg", "pipecg", "pipecgrr", "pipefcg", "pipelcg",
                          "pipeprcg", "pipecg2", "nash", "stcg", "gltr", "chebyshev"})) {
    method = "cg";
  } else if (is_among(ksp_type, {"minres", "symmlq", "cr", "pipecr"})) {
    method = "minres";
  } else {
    // Of our two general methods, only gmres lets a preconditioner vary.
    method = is_among(ksp_type, {"fgmres", "pipefgmres", "gcr", "pipegcr"}) ? "gmres" : "bicgstab";
  }
  lifts = (method == "cg" || method == "minres") &&
          !is_among(ksp_type, {"nash", "stcg", "gltr", "chebyshev"});
  linear = method != "gmres" && !is_among(ksp_type, {"cg", "fcg", "richardson"});
}

std::vector<PetscOffer> petsc_offers(const PetscOptions& options, const PetscHints& hints,
                                     const PetscRole& role) {
  std::vector<PetscOffer> offers;
  const auto add = [&](Taken taken, const std::string& method) {
    PetscOffer offer = offer_of(options, hints, taken);
    offer.options.method = method;
    if (role.linear) offer.options.precision = "double";
    if (!role.solves) offer.options.verify = "residual";
    state_options(options, offer.options);
    if (std::ranges::none_of(offers, [&](const PetscOffer& other) {
          return other.hints == offer.hints && other.options.method == offer.options.method;
        })) {
      offers.push_back(std::move(offer));
    }
  };
  for (const Taken taken : {Taken::all, Taken::all_but_nullspace, Taken::none}) {
    add(taken, role.solves ? "auto" : role.method);
  }
  // PETSc runs cg on any matrix, though ours would refuse it.
  for (const Taken taken : {Taken::all, Taken::all_but_nullspace, Taken::none}) add(taken, "auto");
  return offers;
}

}  // namespace sparsa::detail
