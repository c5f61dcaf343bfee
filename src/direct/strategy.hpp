// The ways to factor a matrix on the host, which of them are worth trying, and what each costs.
#pragma once

#include "direct/direct.hpp"
#include "direct/ordering/orderings.hpp"
#include "direct/probe.hpp"

namespace sparsa::detail {

enum class FactorStrategy { ldlt, lu_on_diagonal, lu_by_columns };

class Strategies {
 public:
  /// For an equilibrated matrix, and the orderings of its pattern.
  Strategies(const Matrix& a, const Survey& found, FactorKind kind, Orderings& orderings);

  /// The cheapest first.
  const std::vector<FactorStrategy>& list() const { return list_; }

  FactorEstimate estimate(FactorStrategy strategy, FactorBudget budget) const;
  /// Throws MemoryError, with the size, if its factors cannot fit.
  OrderingPtr ordering(FactorStrategy strategy) const;

 private:
  OrderingPtr find_ordering(FactorStrategy strategy) const;

  Orderings& orderings_;
  Dtype dtype_;
  std::vector<bool> weak_;
  std::vector<FactorStrategy> list_;
};

}  // namespace sparsa::detail
