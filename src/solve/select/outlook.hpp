// What the matrix's properties and the options foretell of a solve.
#pragma once

#include "solve/resolved_options.hpp"

namespace sparsa::detail {

struct Outlook {
  /// Whether multigrid is at home: it is like low-order diffusion, or its modes are given.
  bool at_home = false;
  /// Whether it is shifted as Helmholtz's operator is; or is mostly a mass matrix; or has far more
  /// soft modes than a hierarchy can hold, as plates and nearly incompressible solids have.
  bool waves = false;
  bool like_mass = false;
  bool stiff = false;
  /// Whether it has constraints and no symmetry, as flows with inertia and circuits have.
  bool skew_saddle = false;
  /// Whether some rows are far longer than the rest, on a GPU.
  bool hubs = false;
  /// Whether these may come before the first candidate, if they are cheaper.
  bool may_try_jacobi = false;
  bool may_factor_first = false;
  /// Of its factors.
  int triangles = 1;
  /// The digits that are asked for, over those of a default solve.
  double depth = 1;

  bool operator==(const Outlook&) const = default;
};

/// Collective. Only a matrix that may be stiff costs a pass.
Outlook outlook_for(const ResolvedOptions& resolved, MatrixView a, const Analysis& found);

/// Whether new values leave the outlook as it was, as far as that shows without a pass.
bool same_outlook(const MatrixProperties& now, const MatrixProperties& before);

/// A sentence on the hints that would most likely speed up a hard solve, or none. Collective.
std::string missing_hints(const ResolvedOptions& resolved, MatrixView a, const Analysis& found,
                          const Outlook& outlook);

}  // namespace sparsa::detail
