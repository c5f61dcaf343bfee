#include "solve/select/fallback_policy.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/message.hpp"

namespace sparsa::detail {
namespace {

/// The fewest iterations that show a trend, and the fewest remaining ones that justify a switch.
constexpr Index fewest_to_judge = 12;
constexpr double fewest_to_save = 50;
/// A residual may plateau and then fall, so a forecast is capped at this multiple of the iterations
/// done. The work lost on an abandoned run is thus a fraction of its successor's.
constexpr double horizon = 20;
/// With no direct solver to end at, a run is given up after this many times the usual iterations
/// if its trend needs `hopeless` times as many again.
constexpr double patience = 10;
constexpr double hopeless = 100;
/// A candidate abandoned this often yields only to the direct solver, so that two do not alternate.
constexpr int most_departures = 2;
/// Rounding in a multigrid cycle takes some iterations to make a definite matrix seem indefinite.
constexpr Index fewest_to_blame_cycle = 4;
/// What a candidate that failed is taken to need in later solves.
constexpr double needed_after_failure = 1e12;

}  // namespace

Trend trend_of(const std::vector<double>& norms, double target) {
  const Index count = std::ssize(norms);
  if (count < fewest_to_judge) return {count, 0};
  // The minimum over a window, since residuals oscillate.
  const auto level = [&](Index end) {
    return *std::min_element(norms.begin() + end - count / 4, norms.begin() + end);
  };
  const Index span = count / 2;
  const double now = level(count);
  const double gain = std::log(level(count - span) / now);
  return {count, gain > 0 ? static_cast<double>(span) * std::log(now / target) / gain : INFINITY};
}

FallbackPolicy::FallbackPolicy(CandidateList list, Costs costs,
                               std::function<double()> direct_price)
    : list_(std::move(list)), costs_(std::move(costs)), direct_price_(std::move(direct_price)) {
  restart();
}

void FallbackPolicy::follow(CandidateList list) {
  const bool same = list.candidates == list_.candidates;
  list_ = std::move(list);
  if (!same) restart();
}

void FallbackPolicy::restart() {
  records_.assign(list_.candidates.size(), {});
  current_ = 0;
  latest_turn_.clear();
}

void FallbackPolicy::begin_solve() {
  successor_.reset();
  for (Record& record : records_) record.failed = false;
}

std::optional<std::size_t> FallbackPolicy::cheapest(double bound, bool with_fallbacks) const {
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < records_.size(); ++i) {
    const Candidate& candidate = list_.candidates[i];
    if (i == current_ || records_[i].failed) continue;
    double price = INFINITY;
    if (candidate.is_direct()) {
      // The direct solver is listed last, so `bound` already reflects the other candidates.
      if (!candidate.fallback && costs_.direct_guess() < bound) price = direct_price_();
    } else if (with_fallbacks ||
               (!candidate.fallback && records_[current_].departures < most_departures)) {
      price = costs_.setup(candidate) +
              costs_.iteration(candidate) *
                  records_[i].needed.value_or(costs_.usual_iterations(candidate));
    }
    if (price < bound) {
      bound = price;
      best = i;
    }
  }
  return best;
}

std::optional<std::size_t> FallbackPolicy::other_direct() const {
  for (std::size_t i = 0; i < records_.size(); ++i) {
    if (list_.candidates[i].is_direct() && !records_[i].failed) return i;
  }
  return std::nullopt;
}

bool FallbackPolicy::outpaced(Trend trend) {
  if (trend.needed < fewest_to_save) return false;
  const auto done = static_cast<double>(trend.iterations);
  const double needed = std::min(trend.needed, horizon * done);
  successor_ = cheapest(needed * costs_.iteration(choice()), false);
  if (successor_) {
    records_[current_].needed = needed;
    level_ = trend.needed > needed;
    return true;
  }
  return ends_direct() && trend.needed > hopeless * done &&
         done > patience * costs_.usual_iterations(choice()) && std::isinf(direct_price_());
}

double FallbackPolicy::iterations_to_spare() const {
  if (!successor_) return INFINITY;
  if (!level_) return 0;
  const bool factors_next = list_.candidates[*successor_].is_direct();
  return factors_next ? direct_price_() / (2 * costs_.iteration(choice())) : INFINITY;
}

void FallbackPolicy::note_failure(Reason reason) {
  const auto needs_definite = [](const Choice& each) {
    return each.method->needs == MatrixKind::definite;
  };
  // No preconditioner makes an indefinite matrix definite.
  const bool indefinite = reason == Reason::indefinite && needs_definite(choice());
  for (std::size_t i = 0; i < records_.size(); ++i) {
    if (i == current_ || (indefinite && needs_definite(list_.candidates[i]))) {
      records_[i].failed = true;
      records_[i].needed = needed_after_failure;
    }
  }
}

bool FallbackPolicy::blames_preconditioner(Reason reason, Index iterations, bool method_stated) {
  const bool plainly_indefinite =
      reason == Reason::indefinite && !method_stated && iterations < fewest_to_blame_cycle;
  return reason != Reason::slow && !plainly_indefinite;
}

bool FallbackPolicy::advance(Reason reason) {
  std::optional<std::size_t> next = std::exchange(successor_, std::nullopt);
  if (reason == Reason::slow && next) {
    ++records_[current_].departures;
  } else {
    note_failure(reason);
    // If a factorisation has failed on the system, an iterative method would too.
    const bool factored =
        choice().is_direct() && (reason != Reason::refused || current_ + 1 == records_.size());
    next = factored ? other_direct() : cheapest(INFINITY, true);
  }
  if (!next) return false;
  const std::string fate = reason == Reason::slow      ? "was too slow"
                           : reason == Reason::refused ? "did not fit in memory"
                                                       : join("failed (", word_for(reason), ")");
  latest_turn_ = join("; ", list_.candidates[*next].text(), " took over when ",
                      current_ == 0 ? "that" : choice().text(), " ", fate);
  current_ = *next;
  return true;
}

}  // namespace sparsa::detail
