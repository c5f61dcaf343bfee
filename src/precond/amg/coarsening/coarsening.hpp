// From one level's matrix to the next: the choice of method, the prolongator and R A P.
#pragma once

#include <optional>

#include "precond/amg/coarsening/strength.hpp"
#include "precond/amg/settings.hpp"
#include "precond/amg/stage_clock.hpp"

namespace sparsa::detail {

/// R A P with R the adjoint of P, and all that recomputing it in place takes.
struct Galerkin {
  Galerkin(const BlockMatrix& a, const BlockMatrix& p) : Galerkin(p, BlockProduct(a, p)) {}
  /// From the first product.
  Galerkin(const BlockMatrix& p, BlockProduct first)
      : ap(std::move(first)), r(adjoint(p)), rap(r, ap->result()) {}

  void recompute(const BlockMatrix& a, const BlockMatrix& p) const {
    ap->recompute(a, p);
    rap.recompute(r, ap->result());
  }

  Index bytes() const { return (ap ? ap->result().bytes() : 0) + r.bytes() + rap.result().bytes(); }

  /// The largest part, which is dropped if no refresh is to come.
  std::optional<BlockProduct> ap;
  BlockMatrix r;
  BlockProduct rap;
};

struct Coarsened {
  Coarsening method;
  BlockMatrix p;
  Galerkin galerkin;
  /// Whether its aggregates are wider than usual, and so need more smoothing.
  bool wide = false;
};

/// Takes the levels in turn, from the finest.
class Coarsener {
 public:
  Coarsener(const AmgSettings& settings, StageClock& clock) : settings_(settings), clock_(clock) {}

  /// `radius` is that of the scaled matrix. Nothing if the level will not coarsen.
  std::optional<Coarsened> next(const BlockMatrix& a, const Scaling& scaling, double radius);
  /// For a level that moves to other ranks, by this restrictor.
  void follow(const BlockMatrix& r);

 private:
  struct Input;
  void find_modes(const Input& level);
  int choose_first_classical(const Input& level, const Strength& strength) const;
  bool suits_wide_aggregates(const Input& level, const Strength& strength) const;
  std::optional<Coarsened> by_aggregation(const Input& level, const Strength& strength);
  std::optional<Coarsened> by_splitting(const Input& level, const Strength& strength);

  const AmgSettings& settings_;
  StageClock& clock_;
  /// Levels from this depth on are coarsened classically.
  int first_classical_ = 0;
  int depth_ = 0;
  Index finest_nnz_ = 0;
  /// Of the level at hand. Empty for one vector of ones.
  Block modes_;
};

}  // namespace sparsa::detail
