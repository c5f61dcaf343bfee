// One attempt on a member of a batch: runs of a method, until analysis/kernels/verdict.hpp is
// satisfied.
#pragma once

#include "analysis/kernels/verdict.hpp"
#include "batch/kernels/batch.hpp"

namespace sparsa::kernels {

/// Gathers the evidence on a member's answers, and keeps the best of them in x. A Method has
///
///   factors               whether it is a factorisation, to which a guess is of no use
///   prepare(member)       returns its name; called once, and only if there is work
///   run(member, cut, n)   cuts the residual by that factor in at most n iterations, which it adds
///                         to `iterations`; returns `open` if a further run may help
///   amplification         by how much its runs show that the error may exceed the backward error
///   small_pivot           whether it has met a pivot that rounding alone may have left
///   sensitivity(member)   if it has factors, by how much rounding A may have changed the answer
template <class Method, class W, class Team>
struct MemberAttempt {
  Member<W, Team>& member;
  Method& method;
  Standard asked;
  /// Condition numbers: a bound from diagonal dominance; and those suspected and assumed (from the
  /// tolerance) for modes that an iteration may have missed.
  double bound;
  double suspected;
  double hidden;
  /// Whether a correction was far larger than the backward error before it: a sign of
  /// ill-conditioning.
  bool met_soft_mode = false;
  Evidence best;
  MemberCheck best_check{};

  SPARSA_INLINE MemberAttempt(Member<W, Team>& member, Method& method)
      : member(member),
        method(method),
        asked(Standard::of(member.task.rtol, member.task.atol * member.scale / member.b_norm,
                           member.task.single)),
        bound(member.coupling < 1 ? 1 / (1 - member.coupling) : HUGE_VAL) {
    // A condition number that forces the backward error down to rounding level, as for factors.
    const double thorough = larger(1.0, smaller(bound, asked.error / (4 * asked.epsilon)));
    suspected = !Method::factors && member.row_spread > 100 ? thorough : 1;
    hidden = Method::factors || asked.stated ? suspected : thorough;
  }

  SPARSA_INLINE bool in_doubt() const { return suspected > 1 || met_soft_mode; }
  SPARSA_INLINE double amplification() const { return smaller(method.amplification, bound); }
  SPARSA_INLINE MemberCheck measure(double mask = 0) const {
    return member.measure(2 * asked.error / amplification(), mask);
  }

  /// If `stepped`, the latest run started from an answer and reached its target, so that its step
  /// measures the error.
  SPARSA_INLINE Evidence weigh(const MemberCheck& now, bool stepped) const {
    const bool exact = method.iterations == 0 && now.backward <= asked.exact();
    Evidence found{now.residual, now.backward,
                   now.backward > 0 ? amplification() * now.backward : 0,
                   exact ? suspected : hidden};
    // A mode under the rounding error of x shows only in a refinement step.
    if (suspected > 1 && !stepped && !exact) found.hidden_condition = smaller(bound, 20 * hidden);
    if (stepped) found.shown = smaller(found.shown, now.step);
    found.shown = larger(found.shown, asked.epsilon / 2);
    // As in kernels::MeasureChange, a field may be small only because larger terms cancel.
    if (!(Method::factors && stepped) && now.changed > least_field * member.pattern.rows) {
      found.shown = larger(found.shown, 100 * asked.error);
    }
    found.settled = stepped && now.step <= asked.error && now.normwise <= asked.rounding();
    found.singular = now.share_of_b < asked.epsilon / 2 || (method.small_pivot && !found.settled);
    if (member.task.residual_only) {
      found.shown = asked.error * now.weighted / larger(residual_leeway * asked.rtol, 1e-300);
      found.hidden_condition = 0;
    }
    return found;
  }

  SPARSA_INLINE void consider(const Evidence& found, const MemberCheck& now, bool first) {
    const bool better = found.fits(asked) ? !best.fits(asked) || found.error() <= best.error()
                                          : !best.fits(asked) && now.worst() < best_check.worst();
    if (first || better) {
      best = found;
      best_check = now;
      member.keep();
    }
    best.singular = best.singular || (found.singular && !best.settled);
  }

  /// The residual reduction for the next run. It has a margin, since the method's norm is not one
  /// of the two that are tested.
  SPARSA_INLINE double cut(const Evidence& found, const MemberCheck& now) const {
    const double for_residual = 0.25 * asked.rtol / now.worst();
    if (method.iterations == 0 && found.residual > asked.rtol) return for_residual;
    // The backward error stops at x's rounding, while the error of a hidden mode falls further.
    const double margin = in_doubt() ? 200 : 4;
    const double for_error = now.backward > 0.01 ? 0 : asked.error / (margin * found.error());
    // On a singular matrix an iteration diverges near rounding level, so stop before that.
    const bool pauses = !Method::factors && !in_doubt() && now.normwise > 1000 * asked.rounding();
    const double deepest = pauses ? smaller(2 * asked.rounding() / now.normwise, for_residual) : 0;
    return larger(smaller(smaller(for_residual, for_error), 0.01), larger(deepest, 1e-10));
  }

  SPARSA_INLINE bool near_rounding() const {
    return !in_doubt() && best.residual <= asked.rtol &&
           best_check.normwise <= 8 * asked.rounding();
  }

  /// The verdict on the best answer when no run is left.
  SPARSA_INLINE Verdict settle(bool limited) {
    // Where the exact x is zero, the componentwise backward error is undefined.
    if (!Method::factors && best.backward > 0) best.shown *= best_check.normwise / best.backward;
    best.backward = best_check.normwise;
    best.exhausted = !limited;
    if (limited) best.hidden_condition = smaller(best.hidden_condition, suspected);
    Evidence last = best;
    if (near_rounding()) last.hidden_condition = 1;
    // A singular system has no unique solution, so the forward error does not apply.
    if (last.singular) last.shown = 0;
    return judge(last, asked);
  }

  /// For a residual that stagnates at rounding level: whether x may have grown along a vector that
  /// is null but for the rounding of A.
  SPARSA_INLINE bool may_be_inflated() const {
    if (bound * asked.epsilon < 0.01 || best_check.weighted <= asked.rtol) return false;
    if constexpr (Method::factors)
      return !(method.sensitivity(member) < (member.task.last_resort ? 0.1 : 0.01));
    return !member.task.last_resort;
  }

  SPARSA_INLINE MemberStatus run(MemberStatus status) {
    const BatchTask& task = member.task;
    const int allowed = smaller(task.budget, task.maxiter - status.iterations);
    const bool guessed = task.guess.data != nullptr;
    const bool improves =
        guessed && status.method == MemberMethod::none && !asked.stated && !task.residual_only;
    MemberCheck now{};
    Verdict verdict = Verdict::unfinished;
    MemberReason reason = MemberReason::open;
    for (int runs = 0, idle_runs = 0;; ++runs) {
      const MemberCheck before = now;
      now = runs > 0 || guessed ? measure() : member.start_over();
      // A guess that is far off is dropped.
      if (runs == 0 && !(squared(now.residual) * asked.epsilon < 1 && is_finite(now.weighted))) {
        now = member.start_over();
      }
      const bool stepped = runs > 1 && reason == MemberReason::open;
      met_soft_mode = met_soft_mode || (stepped && now.step > 1e5 * before.backward);
      const Evidence found = weigh(now, stepped);
      consider(found, now, runs == 0);
      if (runs > 0 || !improves || now.backward <= asked.exact()) verdict = judge(best, asked);
      if (verdict != Verdict::unfinished) break;

      // Mask the rows that have converged, whose rounding errors would dominate the small rows.
      if (!Method::factors && now.normwise <= asked.rounding() && now.backward > asked.rounding()) {
        now.largest_r = measure(asked.rounding()).largest_r;
      }
      if (runs > 0) {
        const bool gained = now.worst() < 0.7 * before.worst() ||
                            now.largest_r < 0.1 * before.largest_r ||
                            (stepped && now.step < 0.7 * before.step);
        if (!gained) ++idle_runs;
        if (!is_finite(now.residual)) reason = MemberReason::diverged;
        // After a breakdown, a restart takes another shadow residual.
        if (reason == MemberReason::breakdown && idle_runs < 2) reason = MemberReason::open;
        const bool adrift = stepped && found.singular && (now.step > 0.1 || found.settled);
        if (reason == MemberReason::open && (idle_runs >= 2 || adrift)) {
          reason = MemberReason::stagnation;
        }
      }
      if (reason == MemberReason::open && method.iterations >= allowed) {
        reason = status.iterations + method.iterations >= task.maxiter ? MemberReason::maxiter
                                                                       : MemberReason::stagnation;
      }
      if (reason != MemberReason::open) break;
      if (runs == 0) {
        status.method = method.prepare(member);
        if (Method::factors && guessed) now = member.start_over();
      }
      const double most = runs == 0 && improves ? cut_of_guess : 1;
      reason = method.run(member, smaller(cut(found, now), most), allowed - method.iterations);
    }
    status.iterations += method.iterations;
    return conclude(status, verdict, reason);
  }

  SPARSA_INLINE MemberStatus conclude(MemberStatus status, Verdict verdict, MemberReason reason) {
    // Leave doubtful cases to a Solver, which scales better and detects singularity more reliably.
    bool last_word = member.task.last_resort || (Method::factors && member.row_spread <= 1e6);
    // At rounding level, factors could only add a null vector to the answer.
    last_word = last_word || (!Method::factors && near_rounding());
    const bool limited = reason == MemberReason::maxiter;
    if (verdict == Verdict::unfinished && (last_word || limited)) verdict = settle(limited);
    if (verdict != Verdict::unfinished && verdict != Verdict::tolerance && may_be_inflated()) {
      verdict = Verdict::unfinished;
      reason = MemberReason::stagnation;
      best.singular = true;
      last_word = member.task.last_resort;
    }
    if (best.singular && Method::factors && last_word) reason = MemberReason::singular;
    status.residual = best.residual;
    status.error = member.task.residual_only ? NAN : smaller(best.error(), 1.0);
    status.converged = is_success(verdict);
    status.reason = verdict == Verdict::unfinished  ? reason
                    : verdict == Verdict::tolerance ? MemberReason::tolerance
                                                    : MemberReason::precision_limit;
    return status;
  }
};

/// Makes one attempt on a member, and leaves its best answer so far in x.
template <class Method, class W, class Team>
SPARSA_INLINE MemberStatus attempt_member(Member<W, Team>& member, Method method,
                                          MemberStatus status) {
  const bool finite = member.survey();
  if (finite && member.b_norm > 0)
    return MemberAttempt<Method, W, Team>(member, method).run(status);
  const double element = finite ? 0.0 : NAN;
  member.start_over(element);
  member.keep();
  const MemberReason reason = finite ? MemberReason::tolerance : MemberReason::not_finite;
  return {element, element, 0, reason, MemberMethod::none, finite};
}

/// A team of `Lanes` with `Bytes` of scratch, which attempts members until none is left.
template <class Method, int Lanes, int Bytes>
struct AttemptMembers {
  static constexpr int lanes = Lanes;
  struct Scratch {
    double room[Bytes / sizeof(double)];
  };
  BatchTask task;
  Method method;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index which) const {
    for (;;) {
      const int turn = team.max(team.rank() == 0 ? atomic_add(task.taken, 1) : 0);
      if (turn >= task.count) return;
      Member<typename Method::Scalar, Team> member{
          task, task.pattern, team, task.spill + which * task.spill_bytes, task.members[turn]};
      const MemberStatus status = attempt_member(member, method, task.statuses[member.index]);
      team.sync();
      if (team.rank() == 0) task.statuses[member.index] = status;
    }
  }
};

template <class Method>
using AttemptByWarps = AttemptMembers<Method, subgroup_size, 12 * 1024>;
template <class Method>
using AttemptByBlocks = AttemptMembers<Method, 128, 27 * 1024>;

}  // namespace sparsa::kernels
