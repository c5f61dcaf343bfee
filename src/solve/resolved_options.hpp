// A caller's options, checked against the matrix, with their arrays on its device.
#pragma once

#include "precond/amg/settings.hpp"
#include "precond/tree/needs.hpp"
#include "solve/nullspace.hpp"
#include "solve/options.hpp"

namespace sparsa::detail {

struct ResolvedOptions : ReadOptions {
  /// Throws for options, arrays or sizes that do not suit `a`, which is only a stand-in if there is
  /// a `product`.
  ResolvedOptions(const Matrix& a, const SolverOptions& options,
                  std::optional<LinearOperator> product = std::nullopt, HaloPtr halo = nullptr);

  bool all_automatic() const { return method == nullptr && !preconditioner; }
  /// Whether the preconditioner is stated, and is of this type.
  bool states(const PreconditionerType& type) const {
    return preconditioner && preconditioner->type == &type;
  }
  Subject subject(MatrixView a, const Analysis& analysis) const {
    return {a, analysis, product.has_value(), nullspace.has_value()};
  }
  /// For a method with this preconditioner.
  Settings settings_with(const NodeSpec& node) const;

  /// Of the matrix's columns, if its rows are divided among ranks; and the rows over all ranks.
  HaloPtr halo;
  Index rows;
  /// The longest cycle of gmres whose memory is in proportion to the matrix's.
  Index lean_restart;
  /// The caller's operator, in place of the matrix.
  std::optional<LinearOperator> product;
  std::optional<NullVectors> nullspace;
  Hints hints;
  AmgSettings amg;
  Reuse reuse;
};

}  // namespace sparsa::detail
