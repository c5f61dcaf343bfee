// The verdict on one right-hand side, as the runs of a solve come in.
#pragma once

#include <algorithm>
#include <sparsa/solver.hpp>
#include <utility>

#include "kernels/verify.hpp"
#include "krylov/iteration.hpp"

namespace sparsa::detail {

/// The row-scaled residual, and one at its rounding floor, may be this many times the tolerance.
inline constexpr double leeway = 1000;

struct Goal {
  double rtol;
  double atol;
  /// Whether the caller stated no tolerance, so that the rounding floor may count as success.
  bool floor_suffices;
  Index maxiter;
  /// Whether each attempt has that many of its own, as it does unless the caller stated them.
  bool maxiter_renews;
  double epsilon;
  /// The largest of 1 / the rows' norms.
  double heaviest_weight;
};

/// How the runs of an attempt are to be planned and judged.
struct Manner {
  /// Whether each iterate is nearer to the answer than the last, whatever their residuals.
  bool error_always_falls = false;
  /// Whether a run is one step of a factorisation, which has no estimate of its residual.
  bool blind = false;
  /// Whether the method sees the rows scaled to unit norm.
  bool weighted = false;
  /// The iterations that a run may go without real progress; 0 for no limit.
  Index patience = 0;
  /// Those that it may take in all to gain so many digits; 0 for no limit.
  std::function<Index(double digits)> allowance;
};

struct ColumnResult : Outcome {
  /// The relative tolerance that rtol and atol come to.
  double tolerance = 0;
  /// The relative residual with rows scaled to unit norm.
  double weighted_residual = 0;
  /// b's part in the null space, over b; 0 if that is not known.
  double inconsistency = 0;
  /// Whether it converged or, for an inconsistent b, found the least-squares answer.
  bool reached_target = false;
  std::vector<double> history;
};

class Column {
 public:
  using Check = kernels::ColumnCheck;

  Column(const Check& check, const Goal& goal);

  bool open() const { return result_.reason.empty(); }
  bool stalled() const { return reason() == "stagnation" || reason() == "breakdown"; }
  /// Whether it failed in a way that another attempt might not.
  bool troubled() const;
  const std::string& reason() const { return result_.reason; }
  Index iterations() const { return result_.iterations; }
  /// The relative residual that it aims at, as far as the precision allows.
  double aim() const { return std::max(result_.tolerance, goal_.epsilon); }
  double residual() const { return residual(check_); }
  /// Of that and the one with rows scaled to unit norm.
  double worst_residual() const { return std::max(residual(), weighted(check_)); }
  /// The method's latest estimate of it.
  double estimate(const ColumnRun& run) const;

  void end(const char* reason) { result_.reason = reason; }
  /// For another attempt.
  void reopen();
  /// Before that, for one that starts from another answer.
  void set_aside(const Check& fresh);
  bool nearer_than_aside() const { return !aside_ || distance(check_) < distance(aside_->check); }
  /// At the end. Returns true if it went back to the answer set aside, which was better.
  bool take_back();

  void plan(ColumnRun& run, const Manner& manner);
  /// Returns false if the run made the answer worse, and is to be undone. `interruption` is the
  /// reason of a run that was cancelled.
  bool judge(const ColumnRun& run, const Check& check, const Manner& manner,
             const char* interruption);
  /// Tells an answer that is as good as the precision allows from one that merely stalled.
  /// A floor above `suspect` is no success. `steps_show_error` tells whether a small correction
  /// means that x was near the answer.
  void explain_stall(const Check& terms, double suspect,
                     const std::function<bool()>& steps_show_error);

  ColumnResult result() const;

 private:
  static double residual(const Check& check) { return check.b > 0 ? check.r / check.b : 0; }
  static double weighted(const Check& check) {
    return check.weighted_b > 0 ? check.weighted_r / check.weighted_b : 0;
  }
  double relative(double norm) const { return norm / check_.b; }
  /// What must be at most the tolerance; NaN if either residual is.
  double shortfall(const Check& check) const;
  /// Orders answers, the best first.
  std::pair<double, double> distance(const Check& check) const;
  bool meets_tolerance(const Check& check) const { return shortfall(check) <= result_.tolerance; }
  double plain_target() const;
  double weighted_target() const;

  Goal goal_;
  /// Of the answer that the verifier holds.
  Check check_;
  ColumnResult result_;
  struct Aside {
    Check check;
    std::string reason;
  };
  std::optional<Aside> aside_;
  /// Then the aim is the least-squares answer.
  bool inconsistent_ = false;
  /// Whether the latest run reached its target and yet hardly moved x.
  bool settled_ = false;
  /// Whether only the rounding of heavy rows keeps the residual large, so that no other method
  /// would do better.
  bool masked_ = false;
  Index cap_;
  /// The norm of b as the method of the present run sees it.
  double unit_ = 1;
  /// Those that reached their target, and the latest in a row that broke down without a gain.
  int runs_ = 0;
  int breakdowns_ = 0;
};

}  // namespace sparsa::detail
