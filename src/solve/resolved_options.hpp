// A caller's options, checked against the matrix, with their arrays on its device.
#pragma once

#include <optional>
#include <sparsa/solver.hpp>

#include "precond/amg/settings.hpp"
#include "solve/nullspace.hpp"

namespace sparsa::detail {

enum class Reuse { automatic, keep, refresh, rebuild };

struct ResolvedOptions {
  /// The options have passed `check_options`. Throws for arrays or sizes that do not suit `a`,
  /// which is only a stand-in if there is a `product`.
  ResolvedOptions(const Matrix& a, const SolverOptions& options,
                  std::optional<LinearOperator> product = std::nullopt, HaloPtr halo = nullptr);

  /// Of the matrix's columns, if its rows are divided among ranks; and the rows over all ranks.
  HaloPtr halo;
  Index rows;

  /// The caller's operators, in place of the matrix and of the preconditioner.
  std::optional<LinearOperator> product;
  std::optional<LinearOperator> inverse;
  /// Either may be "auto". The preconditioner is "operator" if there is an `inverse`.
  std::string method;
  std::string preconditioner;
  Index restart;
  std::optional<NullVectors> nullspace;
  AmgSettings amg;
  Reuse reuse;
  bool may_promote;
};

}  // namespace sparsa::detail
