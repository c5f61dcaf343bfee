// What each method declares of itself. Options, checks and the choice of "auto" read only this.
#pragma once

#include <span>

#include "core/parameter.hpp"
#include "krylov/method.hpp"

namespace sparsa::detail {

/// What a matrix may be, from the weakest claim to the strongest. Apart from those, a `symmetric`
/// one equals its transpose, though it is complex.
enum class MatrixKind { general, hermitian, definite, symmetric };

struct MethodType {
  std::string_view name;
  Parameters parameters = {};
  /// Of the matrix, and so of the preconditioner.
  MatrixKind needs = MatrixKind::general;
  /// Whether the preconditioner must be definite, even if the matrix is not.
  bool needs_definite_preconditioner = false;
  /// Whether the preconditioner may differ from one application to the next.
  bool flexible = false;
  /// Whether each iterate is nearer to the answer than the last, or has a smaller residual.
  bool minimises_error = false;
  bool minimises_residual = false;

  /// In an iteration: the products with the matrix, and as many with the preconditioner.
  int products = 1;
  /// The vectors that it also moves, and the launches that those take.
  double (*extra_vectors)(const Settings&) = nullptr;
  double extra_launches = 0;
  /// Its usual iterations, over those of cg.
  double slowness = 1;

  /// Null for the direct solver, whose one step is to apply the factors.
  std::unique_ptr<Method> (*make)(const System&) = nullptr;

  bool is_hermitian() const {
    return needs == MatrixKind::hermitian || needs == MatrixKind::definite;
  }
  bool is_direct() const { return make == nullptr; }
};

extern const MethodType cg_method, bicgstab_method, gmres_method, minres_method, cocg_method,
    direct_method;
/// The steps in a cycle of gmres, and how many of them it keeps from the last.
extern const Parameter restart_parameter, deflation_parameter;

/// Of two that cost the same, "auto" takes the earlier.
std::span<const MethodType* const> method_types();

}  // namespace sparsa::detail
