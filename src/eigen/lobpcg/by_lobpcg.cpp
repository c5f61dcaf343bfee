// The smallest eigenpairs by LOBPCG: guard vectors, locking, and when to stop.
#include <algorithm>
#include <numeric>
#include <utility>

#include "core/poll.hpp"
#include "device/dispatch.hpp"
#include "eigen/inverse.hpp"
#include "eigen/kernels/eigenpairs.hpp"
#include "eigen/lobpcg/shifted_preconditioner.hpp"
#include "eigen/methods.hpp"
#include "eigen/ritz.hpp"

namespace sparsa::detail {
namespace {

/// More are found a window at a time, each orthogonal to those before.
constexpr Index most_at_once = 28;
constexpr Index window = 24;
/// Iterations between checks of the convergence rate.
constexpr Index stretch = 8;

/// The last wanted pair converges at a rate set by its gap to the first that the block lacks.
/// Products are quickest on whole packs of four columns.
Index with_guards(Index wanted) { return (wanted + std::max<Index>(2, wanted / 7) + 3) / 4 * 4; }

/// Products take columns in pairs, so an odd active set gains a converged column at no cost.
void make_even(std::vector<Index>& active, Index width) {
  for (Index j = width - 1; j >= 0 && active.size() % 2 == 1; --j) {
    if (std::ranges::find(active, j) == active.end()) active.push_back(j);
  }
}

/// Detects stagnation of both the residuals and the eigenvalues.
class Headway {
 public:
  /// `distance` is the mean logarithm of the residuals over their targets.
  void note(double distance, const std::vector<double>& values, Index wanted) {
    const double sum = std::reduce(values.begin(), values.begin() + wanted);
    const bool gained = distance < least_distance_ - 0.05 ||
                        sum < least_sum_ - 1e-3 * (values.back() - values.front());
    idle_ = gained ? 0 : idle_ + 1;
    if (gained) least_distance_ = std::min(least_distance_, distance);
    if (gained) least_sum_ = std::min(least_sum_, sum);
    distances_.push_back(distance);
    firsts_.push_back(values.front());
  }

  Index iterations() const { return std::ssize(distances_) - 1; }
  bool stalled() const { return idle_ > 50 + iterations() / 4; }

  /// After at least one stretch.
  Pace pace(const std::vector<double>& values) const {
    const Index now = iterations();
    const Index span = std::max(stretch, now / 3);
    const double gain = std::max(distances_[now - span] - distances_[now], 1e-3);
    return {values, firsts_[now - stretch / 2] - firsts_[now], now,
            distances_[now] * double(span) / gain};
  }

 private:
  std::vector<double> distances_;
  std::vector<double> firsts_;
  double least_distance_ = HUGE_VAL;
  double least_sum_ = HUGE_VAL;
  Index idle_ = 0;
};

class Search {
 public:
  Search(const EigenProblem& problem, const Allowance& allowance)
      : problem_(problem), allowance_(allowance), preconditioner_(problem) {}

  Candidates run() {
    const Index k = problem_.k;
    Block found = block_of(k);
    Block guards = block_of(0);
    std::vector<double> values;
    for (Index done = 0; done < k && !report_.gave_up();) {
      const Index wanted = k - done <= most_at_once ? k - done : window;
      const Index width = std::min(wanted == k - done ? with_guards(wanted) : kernels::max_columns,
                                   problem_.rows - done);
      const ConstView guesses = guesses_from(done, width > wanted ? width - 1 : width);
      Lobpcg method(problem_, start(width, guesses.cols > 0 ? guesses : guards, done),
                    found.view.columns(0, done));
      // Each window leaves room for the errors of those before it.
      iterate(method, wanted, guesses.cols, wanted == k ? 0.9 : 0.3);
      copy_unchecked(method.vectors().columns(0, wanted), found.view.columns(done, wanted));
      values.insert(values.end(), method.values().begin(), method.values().begin() + wanted);
      done += wanted;
      if (done < k) guards = packed_copy(method.vectors().columns(wanted, width - wanted));
    }
    if (k > most_at_once && !report_.gave_up()) {
      Lobpcg all(problem_, found, block_of(0));
      iterate(all, k, 0, 0.9);
      found = packed_copy(all.vectors());
      values = all.values();
    }
    if (std::ssize(values) < k) found = packed_copy(found.view.columns(0, std::ssize(values)));

    const std::vector<Index> order = problem_.wanted({values.begin(), values.end()});
    if (!std::ranges::is_sorted(order)) found = columns_at(found, order);
    std::ranges::sort(values);

    report_.method = "lobpcg";
    report_.preconditioner = preconditioner_.name();
    report_.hierarchy = preconditioner_.hierarchy();
    return {{values.begin(), values.end()},
            std::move(found),
            std::move(report_),
            false,
            !problem_.uneven()};
  }

 private:
  Block block_of(Index columns) const {
    return {problem_.device, problem_.dtype, problem_.rows, columns};
  }

  ConstView guesses_from(Index first, Index most) const {
    const Dense* given = problem_.guess;
    if (given == nullptr || given->cols() <= first) return block_of(0).view;
    return given->view().columns(first, std::min(most, given->cols() - first));
  }

  Block start(Index width, ConstView guesses, Index seed) const {
    Block block = block_of(width);
    fill_hashed(block, seed);
    if (preconditioner_.smooths()) {
      // The preconditioner damps heavy rows, and would hide a small value that lives on those.
      with_wide(problem_.dtype, [&]<class T>(T) {
        const EigenOperand& a = problem_.a;
        sweep(problem_.device, extent_of(block),
              kernels::WeighByRows<T>{a.weights(), a.rows().typical, block.as<T>()});
      });
      Block smooth = block_of(width);
      preconditioner_.function()(block, smooth);
      block = smooth;
    }
    const Index count = std::min(guesses.cols, width);
    if (count > 0) copy_unchecked(guesses.columns(0, count), block.view.columns(0, count));
    return block;
  }

  /// Guesses may be eigenvectors of larger eigenvalues. If so, the first random vector falls below
  /// them before it converges, so wait for that vector.
  static bool has_looked_beyond(const Lobpcg& method, Index wanted, Index guessed) {
    const std::vector<double>& values = method.values();
    if (guessed < wanted || guessed == std::ssize(values)) return true;
    const PairMeasure pair = method.measure(guessed, 1).front();
    const double value = values[guessed];
    return pair.converged() ||
           pair.relative <= 1e-2 * std::min(1.0, (value - values.front()) / std::abs(value));
  }

  Reason reason_to_end(const Headway& headway) const {
    if (const Reason reason = allowance_.stopping.interruption(); reason != Reason::none)
      return reason;
    const Index usual = std::max<Index>(2000, 20 * std::sqrt(problem_.rows));
    if (allowance_.iterations ? report_.iterations >= *allowance_.iterations
                              : headway.iterations() >= usual) {
      return allowance_.iterations || !allowance_.has_successor ? Reason::maxiter : Reason::slow;
    }
    // An iteration takes about twenty products.
    if (allowance_.gives_way && allowance_.gives_way(20 * report_.iterations)) return Reason::slow;
    return headway.stalled() ? Reason::stagnation : Reason::none;
  }

  /// Until each wanted residual is within `share` of its limit, or the report has a reason.
  void iterate(Lobpcg& method, Index wanted, Index guessed, double share) {
    const Index width = std::ssize(method.values());
    Headway headway;
    // Where rounding hides the residual, a value has not converged until it has stopped falling.
    std::vector<double> before(wanted, HUGE_VAL);
    std::vector<bool> at_rest(wanted);
    for (;;) {
      const std::vector<PairMeasure> pairs = method.measure(0, wanted);
      std::vector<Index> active;
      double distance = 0;
      double worst = 0;
      double accuracy = HUGE_VAL;
      for (Index j = 0; j < wanted; ++j) {
        const PairMeasure& pair = pairs[j];
        worst = std::max(worst, pair.relative);
        const double value = method.values()[j];
        const double fall = std::exchange(before[j], value) - value;
        if (pair.norm <= share * pair.limit) {
          at_rest[j] = at_rest[j] || fall <= std::max(problem_.rtol, 1e-8) * std::abs(value);
          if (!pair.doubtful || at_rest[j]) continue;
          active.push_back(j);
          accuracy = 0;
          continue;
        }
        active.push_back(j);
        distance += std::log(pair.norm / (share * pair.limit)) / double(wanted);
        accuracy = std::min(accuracy, pair.relative * std::abs(value));
      }
      if (std::ssize(report_.history) == report_.iterations) report_.history.push_back(worst);
      if (active.empty() && has_looked_beyond(method, wanted, guessed)) return;
      for (Index j = wanted; j < width; ++j) active.push_back(j);
      make_even(active, width);

      announce({"finding eigenvalues", 0, 0, report_.iterations, worst, problem_.rtol});
      allowance_.stopping.tell({report_.iterations, worst});
      headway.note(distance, method.values(), wanted);
      if (const Reason reason = reason_to_end(headway); reason != Reason::none) {
        if (!std::ranges::all_of(pairs, &PairMeasure::converged) || guessed >= wanted) {
          report_.reason = reason;
        }
        return;
      }
      if (headway.iterations() > 0 && headway.iterations() % stretch == 0 &&
          preconditioner_.review(headway.pace(method.values()))) {
        headway = {};
      }
      if (preconditioner_.tied_at_zero(method.values()[wanted - 1], method.values().back())) {
        method.prefer_old_vectors();
        preconditioner_.keep_clear_of(method.values().front());
      }
      while (!method.step(preconditioner_.function(), active, accuracy)) {
        if (preconditioner_.retreat()) continue;
        if (!std::ranges::all_of(pairs, &PairMeasure::converged))
          report_.reason = Reason::breakdown;
        return;
      }
      ++report_.iterations;
    }
  }

  const EigenProblem& problem_;
  Allowance allowance_;
  ShiftedPreconditioner preconditioner_;
  MethodReport report_;
};

}  // namespace

bool favours_lobpcg(const EigenProblem& problem) {
  const EigenOptions& options = problem.options;
  if (problem.stated.preconditioner != nullptr || options.near_nullspace || options.coordinates)
    return true;
  // A singular M hides part of each vector from the method, so factors are better if they are
  // cheap.
  if (problem.has_light_masses())
    return !(problem.has_matrices() && factors_within(*problem.a.matrix(), 5));
  // A Krylov method would have to solve with M at each step.
  if (problem.m && problem.inverse == nullptr) return true;
  return problem.a.matrix() != nullptr && SpectrumFloor(problem).centre > 0;
}

Candidates by_lobpcg(const EigenProblem& problem, const Allowance& allowance) {
  try {
    return Search(problem, allowance).run();
  } catch (const SingularMass&) {
    if (problem.definite || !allowance.has_successor) throw;
    return given_up("lobpcg", Reason::breakdown);
  }
}

}  // namespace sparsa::detail
