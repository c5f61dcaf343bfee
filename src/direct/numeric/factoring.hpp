// The numeric factorisation: it fills the fronts, children first.
#pragma once

#include "direct/numeric/fronts.hpp"
#include "direct/numeric/kernels/pivoting.hpp"

namespace sparsa::detail {

using frontal::PivotRule;

/// The launches that factor some large fronts, which are listed by falling numbers of candidates.
struct LargeLaunches {
  Shares assembly;
  std::vector<Shares> blocks;
  std::vector<Shares> panels;
  Shares update;
  Shares mirrors;
};

/// What delayed pivots may bring about, or have.
struct DelayLoad {
  /// Of all fronts, in the units of `front_cost`.
  double cost = 0;
  /// The most pivots that a front inherits, where they are over half its other lines.
  int heap = 0;
};

class Factoring {
 public:
  struct Outcome {
    /// False if delayed pivots made the work exceed its allowance.
    bool finished = false;
    /// Whether any front has moved or changed its shape since the last time.
    bool rearranged = false;
    /// The columns that were zero, and got the rule's pivot.
    int replaced = 0;
    DelayLoad load{};
  };

  explicit Factoring(Fronts& fronts);

  /// The matrix has the analysed pattern.
  Outcome run(const Matrix& a, const PivotRule& rule, DelayLoad allowance);

 private:
  struct LevelLaunches {
    ShareTable table;
    Shares all;
    LargeLaunches large;
    double cost = 0;
  };
  template <class W>
  class Run;

  void plan_level(int depth);

  Fronts& fronts_;
  std::vector<LevelLaunches> levels_;
  Buffer counts_;
  /// Whether the last run ended, so that its plans fit one another.
  bool planned_ = false;
};

}  // namespace sparsa::detail
