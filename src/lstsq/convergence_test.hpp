// What is known of the answer for one right-hand side, as the evidence that kernels::judge weighs.
// The error is at most |r| / s and |A^H r| / s^2, where s is the least singular value that counts.
#pragma once

#include <sparsa/lstsq.hpp>

#include "analysis/kernels/verdict.hpp"
#include "core/reason.hpp"
#include "lstsq/fields.hpp"

namespace sparsa::detail {

struct LstsqOutcome {
  Outcome in_words() const { return {converged, word_for(reason), iterations, residual, error}; }

  bool converged = false;
  Reason reason = Reason::none;
  Index iterations = 0;
  double residual = 0;
  double error = 0;
  double normal_residual = 0;
  /// Whether it failed because the error of x could not be bounded, whatever its residual.
  bool unproven = false;
  std::vector<double> history;
};

/// What the evidence for any column rests on. Norms are of A D, where D is the scaling.
struct LstsqSetting {
  kernels::Standard asked;
  /// Of the arithmetic of the runs.
  double epsilon = 0;
  /// The largest element of D.
  double largest_scaling = 1;
  /// A lower bound on the ratio of the normal residual that a run sees to the measured one.
  double sharpness = 1;
  bool scaled = false;
};

class LstsqConvergenceTest {
 public:
  explicit LstsqConvergenceTest(const Misfit& first);

  bool open() const { return outcome.reason == Reason::none; }
  /// The lesser of the relative residual and the normal residual.
  double residual() const;
  /// The normwise backward error, for columns of unit norm.
  double backward() const;

  /// The bounds for a run. `inverse` is the norm of the pseudoinverse so far as it is known.
  kernels::LstsqGauge aim(const LstsqSetting& setting, double inverse, bool regular) const;
  /// Returns whether the run's answer is to be kept.
  bool take(const ColumnRun& run, const kernels::LstsqGauge& gauge, const Misfit& now,
            const kernels::Standard& asked);

  /// If the pseudoinverse has the norm `inverse`. `share` is that of A in A with its damping.
  kernels::Evidence evidence(const LstsqSetting& setting, double inverse, double share) const;
  /// Ends it if the evidence allows, or in any case if that is exhausted.
  void conclude(const kernels::Evidence& found, const kernels::Standard& asked);
  void end(Reason reason, bool converged, double error);

  LstsqOutcome outcome;
  Misfit misfit;
  /// Bounds the elements of x times their columns' norms. The least field is `range` times smaller.
  double peak = HUGE_VAL;
  double range = 1;
  /// The runs' estimates of the norms of A D and of its pseudoinverse.
  double norm = 1;
  double seen_inverse = 0;
  /// Whether a run gained enough digits to have seen all the singular values present in b.
  bool explored = false;
  /// Whether the latest run halved a residual, as it is measured or as the run itself sees it.
  bool halved = true;
  bool gained = true;
  bool diverged = false;

 private:
  /// Converts the 2-norm of an error, in a run's units, to x's relative error.
  double per_unit(const LstsqSetting& setting, double field_range) const;
  double largest_element(const LstsqSetting& setting) const;
  double spreading(const LstsqSetting& setting) const;

  /// |r| and |(A D)^H r| without rounding, as the latest run's recurrences give them.
  double residual_left_;
  double normal_left_;
  double least_normal_;
};

}  // namespace sparsa::detail
