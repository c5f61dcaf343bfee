// When a solve starts from a combination of the earlier answers. Each rule reads only figures that
// all ranks share, and none a clock.
#pragma once

#include <array>

#include "solve/answer_table.hpp"
#include "solve/verify/convergence_test.hpp"

namespace sparsa::detail {

class WarmStart {
 public:
  /// What the present matrix and choice mean for it.
  struct Terms {
    /// Whether it may be used at all.
    bool allowed;
    /// Whether an iteration has a multigrid cycle, and so costs several products.
    bool multilevel;
    /// Whether the matrix has no null vector other than those that are projected out.
    bool determinate;
  };
  using Load = std::function<Verifier::Checks()>;

  /// Calls `load`, which gives the verifier b and the caller's start, and moves x to a better start
  /// if there is one. Returns the checks of x, and amends `goal` for such a start.
  Verifier::Checks begin(Verifier& verifier, const Terms& terms, const Load& load, Goal& goal);
  /// After that solve, while the verifier holds its answers.
  void end(const Verifier& verifier, const std::vector<ColumnResult>& results);

  /// `latest`, or if that solve had a better start, the outcome of the latest that had none.
  Outcome unaided(const Outcome& latest) const { return aided_ ? unaided_ : latest; }

 private:
  /// Tells one system, with the caller's start, from another.
  struct Print {
    double norms = 0;
    double hash = 0;
    bool operator==(const Print&) const = default;
  };

  bool may_gain(const Goal& goal) const;
  bool reserve(const Verifier& verifier);
  void forget();
  void pause();
  Verifier::Checks aid(const Verifier::Checks& checks, Goal& goal);
  void record(const Verifier& verifier);
  /// The iterations that it costs, and those after which it is given up for zero.
  Index overhead() const { return terms_.multilevel ? 1 : 4; }
  Index trial() const { return 5 + 3 * unaided_.iterations / 2; }

  std::vector<AnswerTable> tables_;
  Block guess_;

  /// The first system, of which only the norms are known; the latest ones that were solved from the
  /// caller's start; and the one that `guess_` is for.
  bool begun_ = false;
  std::optional<double> first_;
  std::array<Print, 32> unaided_prints_{};
  std::size_t unaided_count_ = 0;
  std::optional<Print> aided_print_;
  /// Of the latest solve from the caller's start, and its method's last estimate of the residual.
  Outcome unaided_;
  double depth_ = 1;

  /// How many more times it may cost its overhead and save nothing.
  static constexpr double first_credit = 6;
  double credit_ = first_credit;
  /// The solves that it has yet to sit out, and how many it will the next time.
  Index resting_ = 0;
  Index next_rest_ = 32;
  /// The largest ratio of x to b from the caller's start, and how often x outgrew it from an x0.
  double largest_gain_ = 0;
  int drifts_ = 0;

  /// Of the present solve.
  Terms terms_{};
  Verifier::Checks loaded_;
  bool guessed_ = false;
  bool aided_ = false;
  /// Set if its system is new, and is to be recorded.
  std::optional<Print> print_;
};

}  // namespace sparsa::detail
