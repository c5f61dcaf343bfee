// Solving by a sparse factorisation.
#pragma once

#include <memory>
#include <sparsa/sparse.hpp>

namespace sparsa {

/// `cholesky` is for a Hermitian matrix that is definite, of either sign; `ldlt` for a Hermitian
/// one that needs no pivoting; `lu` for any. `automatic` takes the first of them that is stable.
enum class FactorKind { automatic, cholesky, ldlt, lu };

constexpr std::string_view name_of(FactorKind kind) {
  switch (kind) {
    case FactorKind::cholesky: return "cholesky";
    case FactorKind::ldlt: return "ldlt";
    case FactorKind::lu: return "lu";
    default: return "auto";
  }
}

struct FactorizationOptions {
  FactorKind kind = FactorKind::automatic;
  /// Accepts a matrix that is singular to working precision, and shifts its diagonal slightly if
  /// need be. A consistent system then gets one of its solutions.
  bool allow_singular = false;
};

}  // namespace sparsa
