// The public eigsh and eigs: each method in turn, until one's pairs pass the test.
#include <algorithm>
#include <utility>

#include "eigen/balance.hpp"
#include "eigen/inverse.hpp"
#include "eigen/methods.hpp"
#include "eigen/verify.hpp"

namespace sparsa {
namespace detail {
namespace {

/// Another form of a problem, which is made at most once, when it is first asked for.
template <class Form>
class Alternative {
 public:
  explicit Alternative(std::function<std::optional<Form>()> make) : make_(std::move(make)) {}

  /// Null if there is none.
  const Form* get() {
    if (make_) {
      if (std::optional<Form> made = std::exchange(make_, nullptr)())
        form_.emplace(std::move(*made));
    }
    return made();
  }
  const Form* made() const { return form_ ? &*form_ : nullptr; }

 private:
  std::function<std::optional<Form>()> make_;
  std::optional<Form> form_;
};

std::optional<EigenProblem> with_matrices(const EigenProblem& problem) {
  const std::optional<EigenOperand> a = problem.a.formed(problem.hermitian);
  if (!a) return std::nullopt;
  if (!problem.m) return problem.with(*a, std::nullopt);
  const std::optional<EigenOperand> m = problem.m->formed(problem.hermitian);
  return m ? std::optional(problem.with(*a, m)) : std::nullopt;
}

class Attempts {
 public:
  explicit Attempts(const EigenOptions& options)
      : options_(options), stopping_(options.callback, options.time_limit) {}

  Eigenpairs run(const MatrixOrOperator& a, bool hermitian, const ArpackMode& mode) {
    const EigenProblem problem(a, options_, hermitian, mode);
    const double setup_seconds = stopping_.seconds();
    Eigenpairs pairs = problem.has_matrices() || problem.stated.method != EigenMethodWord::automatic
                           ? verify(problem, as_given(problem))
                           : of_operators(problem);
    Report& report = pairs.report;
    report.attempts = std::move(list_);
    report.device = problem.device.name();
    report.setup_seconds = setup_seconds;
    report.solve_seconds = stopping_.seconds() - setup_seconds;
    if (!report.converged) throw EigenConvergenceError(std::move(pairs));
    return pairs;
  }

 private:
  bool must_end() {
    return (options_.maxiter && spent_ >= *options_.maxiter) ||
           stopping_.interruption() != Reason::none;
  }

  /// Forms the operators' matrices if the matrix-free search fails, or has cost more than forming
  /// them.
  Eigenpairs of_operators(const EigenProblem& problem) {
    Alternative<EigenProblem> formed([&] { return with_matrices(problem); });
    const bool helped = problem.inverse != nullptr ||
                        std::holds_alternative<LinearOperator>(options_.preconditioner);
    const bool needs_help = problem.sigma || (problem.which == Which::smallest && problem.uneven());
    const bool at_once = is_small(problem) || (needs_help && !helped && problem.rows <= 10000);
    if (!at_once || formed.get() == nullptr) {
      const Index due = std::max<Index>(1500, 2 * problem.rows) * (helped ? 4 : 1);
      Candidates found = in_turn(
          problem, [&](Index products) { return products >= due && formed.get() != nullptr; });
      const bool sound =
          problem.uneven() ? is_settled(problem, found) : has_converged(problem, found);
      if (sound || must_end() || formed.get() == nullptr) return verify(problem, std::move(found));
    }
    return verify(*formed.get(), as_given(*formed.get()));
  }

  Candidates as_given(const EigenProblem& problem) {
    if (problem.hermitian || !problem.has_matrices()) return in_turn(problem, {});
    Alternative<Balanced> balance([&] { return balanced(problem); });
    // Balancing takes a few passes on the host, so a large problem is first tried without it.
    const bool at_once =
        problem.sigma || problem.a.matrix()->nnz() <= 1000000 || is_small(problem) ||
        problem.a.rows().largest > 1e3 * problem.a.rows().typical || problem.uneven();
    if (!at_once || balance.get() == nullptr) {
      Candidates found =
          in_turn(problem, [&](Index steps) { return steps >= 300 && balance.get() != nullptr; });
      if (balance.made() == nullptr || must_end()) return found;
    }
    Candidates found = unbalanced(problem, *balance.get(), in_turn(balance.get()->problem, {}));
    if (has_converged(problem, found) || std::ssize(found.values) < problem.k || must_end()) {
      return found;
    }
    // The eigenvalues are right, but undoing the balancing has spoilt the vectors.
    Candidates again =
        in_turn(problem, {},
                problem.stated.method == EigenMethodWord::automatic && has_dense_fallback(problem)
                    ? std::vector{by_dense}
                    : methods_for(problem));
    const auto is_known = [&](Scalar value) {
      return std::ranges::any_of(found.values, [&](Scalar known) {
        return std::abs(value - known) <=
               100 * std::max(problem.leeway(known), 1e-8 * std::abs(known));
      });
    };
    const bool agrees =
        has_converged(problem, again) && std::ranges::all_of(again.values, is_known);
    return agrees ? std::move(again) : std::move(found);
  }

  /// Whether this method could cheaply confirm an eigenvalue that its residual does not prove.
  static bool can_confirm(const EigenProblem& problem, EigenMethod method) {
    return method == by_shift_invert && problem.has_matrices() &&
           (problem.sigma || problem.which == Which::smallest) &&
           factors_within(*problem.a.matrix(), 5);
  }

  Candidates in_turn(const EigenProblem& problem, const std::function<bool(Index)>& gives_way) {
    return in_turn(problem, gives_way, methods_for(problem));
  }

  Candidates in_turn(const EigenProblem& problem, const std::function<bool(Index)>& gives_way,
                     const std::vector<EigenMethod>& methods) {
    const auto worth = [&](Candidates& found) {
      return std::tuple(has_converged(problem, found), found.report.reason != Reason::refused,
                        std::ranges::count_if(found.pairs, &PairMeasure::converged));
    };
    std::optional<Candidates> best;
    bool gave_way = false;
    const auto gives_way_now = [&](Index products) {
      return gave_way = gives_way && gives_way(products);
    };
    for (std::size_t i = 0; i < methods.size(); ++i) {
      const bool confirming = best && has_converged(problem, *best);
      if (confirming && !can_confirm(problem, methods[i])) continue;
      const double start = stopping_.seconds();
      Allowance allowance{stopping_, options_.maxiter, i + 1 < methods.size(), gives_way_now};
      if (confirming)
        allowance.gives_way = [&](Index steps) { return steps > 200 + 20 * problem.k; };
      Candidates found = methods[i](problem, allowance.after(spent_));
      const Index iterations = found.report.iterations;
      found.report.iterations = spent_ += iterations;
      const Report report = report_on(problem, found);
      list_.push_back({report.method, report.preconditioner, iterations, report.residual,
                       report.reason, stopping_.seconds() - start});
      if (!best || worth(found) >= worth(*best)) best = std::move(found);
      if (is_settled(problem, *best) || gave_way || must_end()) break;
    }
    return std::move(*best);
  }

  const EigenOptions& options_;
  StoppingCriteria stopping_;
  std::vector<Attempt> list_;
  Index spent_ = 0;
};

}  // namespace

Eigenpairs find_pairs(const MatrixOrOperator& a, const EigenOptions& options, bool hermitian,
                      const ArpackMode& mode) {
  return Attempts(options).run(a, hermitian, mode);
}

}  // namespace detail

Eigenpairs eigsh(const MatrixOrOperator& a, const EigenOptions& options) {
  return detail::find_pairs(a, options, true, {});
}

Eigenpairs eigs(const MatrixOrOperator& a, const EigenOptions& options) {
  return detail::find_pairs(a, options, false, {});
}

}  // namespace sparsa
