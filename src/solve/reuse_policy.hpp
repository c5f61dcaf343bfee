// When to keep, refresh or rebuild a hierarchy, from the diagonal's change and iteration counts.
#pragma once

#include "solve/options.hpp"

namespace sparsa::detail {

/// What a solve took: so many iterations to gain so many decimal digits.
struct Effort {
  Index iterations = 0;
  double digits = 0;
};

class ReusePolicy {
 public:
  /// Records what was just done with the hierarchy, for the matrix of `now`.
  void after(Reuse done, const Analysis& now);
  /// Records a solve that ran on the hierarchy as it is.
  void note(Effort effort);

  /// What to do for new values whose kinds of row are as before. Without solves to judge by, it
  /// never says to keep.
  Reuse advice(const Analysis& now) const;
  /// Whether the matrix has changed since the hierarchy was built.
  bool stale() const { return latest_ != Reuse::rebuild; }
  /// The iterations after which a stale hierarchy is not worth going on with.
  Index allowance(double digits) const;

 private:
  Reuse latest_ = Reuse::rebuild;
  /// The least action that the solves since then require of the next update.
  Reuse due_ = Reuse::keep;
  /// The diagonal, and the iterations for each digit or 0 if not known: at the latest rebuild, and
  /// at the latest rebuild or refresh.
  Block built_diagonal_;
  Block fresh_diagonal_;
  double built_pace_ = 0;
  double fresh_pace_ = 0;
};

}  // namespace sparsa::detail
