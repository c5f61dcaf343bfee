// A caller's options, checked against the matrix, with their arrays on its device.
#pragma once

#include <optional>
#include <sparsa/solver.hpp>

#include "amg/settings.hpp"
#include "solve/nullspace.hpp"

namespace sparsa::detail {

enum class Reuse { automatic, keep, refresh, rebuild };

struct Wishes {
  /// The options have passed `check_options`. Throws for arrays or sizes that do not suit `a`.
  Wishes(const Matrix& a, const SolverOptions& options);

  /// Either may be "auto".
  std::string method;
  std::string preconditioner;
  std::optional<NullVectors> nullspace;
  AmgSettings amg;
  Reuse reuse;
  bool may_promote;
};

}  // namespace sparsa::detail
