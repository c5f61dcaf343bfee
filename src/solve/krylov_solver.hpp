// A method and a preconditioner, bound to the operator and the blocks that they work on.
#pragma once

#include "krylov/iteration.hpp"
#include "krylov/method_type.hpp"
#include "precond/equilibration.hpp"
#include "sparse/graph/renumbering.hpp"

namespace sparsa::detail {

class KrylovSolver {
 public:
  struct Recipe {
    const MethodType* method;
    double sign = 1;
    bool weighted = false;
    bool stepwise = false;
    bool operator==(const Recipe&) const = default;
  };

  /// As for an Iteration. The operators and the reducer outlive this. If `is_made_from_a`, the
  /// preconditioner was, and may stand in for `a` with a renumbered copy of it.
  KrylovSolver(Recipe recipe, Settings settings, Operator& a, Operator* preconditioner,
               bool is_made_from_a, Loans& loans, const Reducer& reducer, View r, View x);

  const Recipe& recipe() const { return recipe_; }
  /// As Iteration::run. `weights` are the rows', which a weighted run reads.
  void run(std::vector<ColumnRun>& runs, const Block& weights,
           const std::function<bool()>& keep_going);
  /// x = M r, unweighted. False, with nothing done, if there is no preconditioner.
  bool precondition() const;
  /// As Iteration::peek, from `keep_going`.
  void peek(View x) const { iteration_->peek(x); }

 private:
  Recipe recipe_;
  Operator* preconditioner_;
  /// Null unless the method runs in another numbering. It then has r in x_, and x in r_.
  const Renumbering* numbering_ = nullptr;
  View r_;
  View x_;
  /// A copy, since a graph needs them to stay where they are.
  Block weights_;
  std::unique_ptr<Weighted> weighted_a_;
  std::unique_ptr<Weighted> weighted_preconditioner_;
  std::unique_ptr<Iteration> iteration_;
};

}  // namespace sparsa::detail
