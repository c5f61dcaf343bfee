// A block factorisation of [F G; B C], with approximate inverses of F and of S = C - B F^-1 G
// (Elman, Silvester and Wathen, 2014). Below, w = -1 / diag(F), L = B w G and l = diag(L).
#pragma once

#include <array>

#include "analysis/saddle_point.hpp"
#include "precond/tree/derived.hpp"

namespace sparsa::detail {

enum class SchurForm { automatic, triangular, diagonal, full };
enum class SchurApproximation { automatic, additive, diagonal, simple, commutator };

extern const Parameter schur_form, schur_approximation, schur_matrix, schur_augment, schur_first,
    schur_second;

/// diag(A) + factor e, on each refresh too. Without `a` it is the second term alone.
Block shifted_diagonal(Derivation& derivation, const Divided* a, double factor, const Block& e);
/// Likewise factor / d, or factor / |d|; and 0 for 0.
Block inverted_diagonal(Derivation& derivation, const Block& d, double factor, bool magnitudes);

class Schur final : public DerivedPreconditioner {
 public:
  Schur(const NodeSpec& node, const NodeSetup& setup, const SaddlePoint& blocks);

 private:
  /// A product of operators, the first applied first.
  struct Term {
    double factor;
    std::vector<const DerivedOperator*> chain;
  };
  /// What the set-up passes between its steps.
  struct Blocks {
    const NodeSpec& node;
    const NodeSetup& setup;
    const Divided& g;
    const Divided& b;
    const Divided& c;
    /// F and w include any augmentation, of the weight below; l does not.
    const Divided* f;
    Block w = {};
    Block l = {};
    double augment = 0;
    /// Whether F has smooth modes, as a mass matrix has not.
    bool elliptic = true;
  };

  void run(ConstView r, View z, bool adjoint) const override;
  /// z = S^-1 r
  void solve_second(ConstView r, View z, bool adjoint) const;

  // schur_first.cpp
  Block inverse_diagonal(const Divided& f, const NodeSetup& setup);
  void augment(Blocks& blocks);
  void add_first(Blocks& blocks);

  // schur_second.cpp
  /// Returns about the diagonal of S.
  Block add_second(const Blocks& blocks);
  const DerivedOperator& add_laplacian(const Blocks& blocks, const Block& w);
  const DerivedOperator& add_mass(const Blocks& blocks);
  Block weighted_by_mobility(const Block& w);
  Term commuted(const Blocks& blocks, const DerivedOperator& laplacian, const Divided& middle);
  void add_border(const Block& w, const Block& second_diagonal);

  SchurForm form_;
  /// False for a mere split of the fields, whose S is much like C.
  bool constrained_;
  /// Of F and of S.
  double sign_;
  bool second_negative_ = false;
  Subset first_;
  Subset second_;
  Subset border_;
  const DerivedOperator* first_inverse_ = nullptr;
  const DerivedOperator* g_ = nullptr;
  const DerivedOperator* b_ = nullptr;
  /// G counts so many times, as the augmentation changes the first block's right-hand side too.
  double g_factor_ = 1;
  /// Their sum is S^-1. It has none if there are no such rows on any rank.
  std::vector<Term> terms_;
  const DerivedOperator* border_inverse_ = nullptr;

  const Block& r1_ = add_work(first_.size());
  const Block& z1_ = add_work(first_.size());
  const Block& r2_ = add_work(second_.size());
  const Block& z2_ = add_work(second_.size());
  /// Each has room for any block.
  std::array<const Block*, 2> spare_;
};

}  // namespace sparsa::detail
