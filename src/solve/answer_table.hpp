// The latest answers for one right-hand side, and the best combination of them for the next.
#pragma once

#include "solve/verify/verifier.hpp"

namespace sparsa::detail {

/// The calls take the verifier's `column`, whose check has that `scale`. They are collective.
class AnswerTable {
 public:
  explicit AnswerTable(const Matrix& a);
  static Index bytes_for(const Matrix& a);

  bool empty() const { return held_ == 0; }
  void clear() { held_ = 0; }

  /// Takes the verifier's x, in place of the oldest if it is full. Returns the norm of scale x,
  /// each square weighted by the norm of its row of A.
  double record(const Verifier& verifier, int column, double scale);

  /// Sets that column of `guess` to x plus the combination that makes the residual orthogonal to
  /// the answers (Fischer, 1998), for the matrix's present values. For a definite matrix that has
  /// the least error in energy; for others it took no more iterations than the least residual did.
  void project(const Verifier& verifier, int column, double scale, View guess) const;

 private:
  /// With room for the ghosts.
  Buffer table_;
  Buffer sums_;
  int held_ = 0;
};

}  // namespace sparsa::detail
