// From PETSc's options, hints and KSP to a solver's options.
#pragma once

#include "petsc/snapshot.hpp"

namespace sparsa::detail {

using PetscOptions = std::map<std::string, std::string>;

/// Throws ValueError for an option that no matrix could use.
void check_petsc_options(const PetscOptions& options);

inline bool is_preonly(std::string_view ksp_type) {
  return ksp_type == "preonly" || ksp_type == "none";
}

/// What a KSP needs of its preconditioner.
struct PetscRole {
  /// The type is empty if it is unknown.
  PetscRole(const std::string& ksp_type, const PetscOptions& options);
  bool operator==(const PetscRole&) const = default;

  /// Whether an application is a whole solve.
  bool solves = true;
  /// Otherwise, our method with the same needs, for which the preconditioner is chosen; and whether
  /// it must be linear to double precision.
  std::string method;
  bool linear = false;
  /// Whether it needs symmetry, and takes a starting guess.
  bool lifts = false;
};

struct PetscOffer {
  SolverOptions options;
  /// The hints that they hold, as a list.
  std::string hints;
};

/// Options to try in turn, with ever less of what the user did not ask for. A program gives its
/// hints for PETSc's own preconditioners, which check little, so they must not stop a solve.
std::vector<PetscOffer> petsc_offers(const PetscOptions& options, const PetscHints& hints,
                                     const PetscRole& role);

}  // namespace sparsa::detail
