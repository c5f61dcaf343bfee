#include "solve/select/fallback_policy.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/message.hpp"

namespace sparsa::detail {

extern const PreconditionerType schur_type;

namespace {

// These were measured on the systems of bench/automatic.py, with the prices of both devices.

/// The fewest iterations that show a trend, and the fewest remaining ones that justify a switch.
constexpr Index fewest_to_judge = 6;
constexpr double fewest_to_save = 12;
/// Where multigrid is at home it is left only if it goes badly, for it needs far less memory and
/// less work for an update. Rotated anisotropy takes it 60 iterations in all.
constexpr Index fewest_to_judge_at_home = 12;
constexpr double most_at_home = 85;
/// Factors that take under so many seconds are too small for their memory to matter.
constexpr double small_factors = 0.1;
constexpr double most_beside_small_factors = 40;
/// A residual may plateau and then fall, so a forecast is capped at this multiple of the iterations
/// done. The work lost on an abandoned run is thus a fraction of its successor's.
constexpr double horizon = 10;
/// The same once the tolerance is met, when a plateau is most likely that of rounding.
constexpr double horizon_in_check = 2;
/// The products that multigrid takes at home, and Jacobi where it is tried first.
constexpr double products_at_home = 25;
constexpr double products_with_jacobi = 70;
/// A Schur complement is harder to approximate without symmetry.
constexpr double slowness_if_skew = 1.6;
/// On a GPU, hubs slow the set-up of a hierarchy from 4 to 50 times. A saddle point without
/// symmetry takes three hierarchies, which mostly search for their units.
constexpr double extra_setups_with_hubs = 5;
constexpr double extra_setups_if_skew = 6;
/// Of a sweep in the order of a flow. It is 1 without vortices.
constexpr double iterations_along_flow = 5;
/// Where they grow with the mesh, multigrid's products over the usual iterations with ilu. A sheet
/// holds many more wavelengths than a solid of as many rows.
constexpr double slowness_for_waves = 0.45;
constexpr double slowness_if_stiff_or_flat = 2;
/// How much cheaper than a candidate another must seem, to take its place.
constexpr double clear_margin = 1.2;
/// And by how many seconds, if that has found its structure: it then makes updates cheap.
constexpr double saving_over_structure = 20e-3;
/// The guess at the fill is far too high for some graphs. So it cannot prevent an ordering that
/// costs this small a part of the alternative, or this part if the graph is irregular.
constexpr double orderings_in_a_run = 12;
constexpr double orderings_if_irregular = 5;
/// A candidate that has not run is taken to need this multiple of its usual iterations.
constexpr double least_doubt = 2;
/// With no direct solver to end at, a run is given up after this many times the usual iterations
/// if its trend needs `hopeless` times as many again.
constexpr double patience = 10;
constexpr double hopeless = 100;
/// A candidate abandoned this often yields only to the direct solver, so that two do not alternate.
constexpr int most_departures = 2;
/// Rounding in a multigrid cycle takes some iterations to make a definite matrix seem indefinite.
constexpr Index fewest_to_blame_cycle = 4;
/// What a candidate that failed or stalled is taken to need from then on.
constexpr double needed_after_failure = 1e12;

}  // namespace

Trend trend_of(const std::vector<double>& norms, double target) {
  const Index count = std::ssize(norms);
  if (count < fewest_to_judge) return {count, 0};
  // The minimum over a window, since residuals oscillate.
  const auto level = [&](Index end) {
    return *std::min_element(norms.begin() + end - (count + 2) / 4, norms.begin() + end);
  };
  const Index span = count / 2;
  const double now = level(count);
  const double gain = std::log(level(count - span) / now);
  return {count, gain > 0 ? static_cast<double>(span) * std::log(now / target) / gain : INFINITY};
}

FallbackPolicy::FallbackPolicy(CandidateList list, Costs costs, Inquiries inquiries)
    : list_(std::move(list)), costs_(std::move(costs)), inquiries_(std::move(inquiries)) {
  restart();
}

std::string FallbackPolicy::rationale() const {
  const std::size_t first = opening_.value_or(0);
  if (first == 0) return list_.grounds + latest_turn_ + ".";
  const Choice& taken = list_.candidates[first];
  return join(list_.findings, taken.factors() ? "; its factors are small" : "; it looks easy",
              ", so ", taken.text(), " should be quicker than ", list_.candidates.front().text(),
              latest_turn_, ".");
}

void FallbackPolicy::follow(CandidateList list) {
  // A switch has shown more than any outlook does.
  const bool same = list.candidates == list_.candidates &&
                    (list.outlook == list_.outlook || !latest_turn_.empty());
  list_ = std::move(list);
  if (!same) restart();
}

void FallbackPolicy::restart() {
  records_.assign(list_.candidates.size(), {});
  opening_.reset();
  current_ = 0;
  has_run_ = false;
  latest_turn_.clear();
}

double FallbackPolicy::first_price() const {
  const Candidate& first = list_.candidates.front();
  double iterations = costs_.usual_iterations(first);
  if (first.has(amg_type) && (outlook().at_home || outlook().waves || outlook().stiff)) {
    const bool solid = outlook().waves && !inquiries_.fill().value_or(FillGuess{}).flat;
    const double slowness = solid ? slowness_for_waves : slowness_if_stiff_or_flat;
    iterations = outlook().at_home ? products_at_home : slowness * costs_.one_level_iterations();
    iterations /= first.method->products;
  }
  if (first.has(schur_type) && outlook().skew_saddle) iterations *= slowness_if_skew;
  if (first.structured && !first.node->profile().multilevel) iterations = iterations_along_flow;
  return costs_.setup(first) + outlook().depth * iterations * costs_.iteration(first);
}

double FallbackPolicy::risk_in_setup() const {
  const Candidate& first = list_.candidates.front();
  if (!costs_.on_gpu() || !first.node->profile().multilevel) return 0;
  const bool skew = first.has(schur_type) && outlook().skew_saddle;
  return costs_.setup(first) *
         ((outlook().hubs ? extra_setups_with_hubs : 0) + (skew ? extra_setups_if_skew : 0));
}

double FallbackPolicy::price_to_beat(const Candidate& held, double price) const {
  if (held.structured) return price / clear_margin - saving_over_structure;
  return std::min(price / clear_margin, price - costs_.least_saving());
}

void FallbackPolicy::open() {
  if (opening_) return;
  const std::vector<Candidate>& all = list_.candidates;
  const Candidate& first = all.front();
  std::size_t best = 0;
  double price = first.factors() ? 0 : first_price() + risk_in_setup();
  const auto bound = [&] { return price_to_beat(all[best], price); };
  for (std::size_t i = 1; i < all.size(); ++i) {
    if (all[i].has(jacobi_type) && all[i].method == first.method && first.has(amg_type) &&
        outlook().may_try_jacobi) {
      const double its_price = outlook().depth * products_with_jacobi / first.method->products *
                               costs_.iteration(all[i]);
      if (its_price >= bound() || !(outlook().like_mass || inquiries_.expands())) continue;
      best = i;
      price = its_price;
    } else if (all[i].has(direct_type) && outlook().may_factor_first &&
               factors_price(bound(), INFINITY) < price) {
      best = i;
    }
  }
  opening_ = current_ = best;
}

bool FallbackPolicy::retract() {
  if (has_run_ || (opening_ && current_ == 0)) return false;
  opening_ = current_ = 0;
  latest_turn_.clear();
  return true;
}

void FallbackPolicy::begin_solve() {
  successor_.reset();
  has_run_ = true;
  for (Record& record : records_) record.failed = false;
}

double FallbackPolicy::factors_price(double bound, double most_orderings) const {
  // No mesh fills in much less than a planar one.
  if (!(costs_.direct_guess() < bound)) return INFINITY;
  if (!(most_orderings * costs_.ordering() < bound)) {
    const std::optional<FillGuess> fill = inquiries_.fill();
    const bool doubtful =
        !fill || (fill->irregular && orderings_if_irregular * costs_.ordering() < bound);
    if (!doubtful && !(costs_.direct_guess(*fill, outlook().triangles) < bound)) return INFINITY;
  }
  return inquiries_.direct_price();
}

std::optional<std::size_t> FallbackPolicy::cheapest(double bound, bool with_fallbacks,
                                                    double doubt) const {
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < records_.size(); ++i) {
    const Candidate& candidate = list_.candidates[i];
    if (i == current_ || records_[i].failed) continue;
    double price = INFINITY;
    if (candidate.factors()) {
      // The factors are listed last, so `bound` already reflects the other candidates.
      if (!candidate.fallback) price = factors_price(bound, orderings_in_a_run);
    } else if (i == 0 && !records_[i].needed) {
      price = first_price();
    } else if (with_fallbacks ||
               (!candidate.fallback && records_[current_].departures < most_departures)) {
      price = costs_.setup(candidate) +
              costs_.iteration(candidate) *
                  records_[i].needed.value_or(doubt * costs_.usual_iterations(candidate));
    }
    if (price < bound && !(candidate.last_resort && may_factor())) {
      bound = price;
      best = i;
    }
  }
  return best;
}

bool FallbackPolicy::may_factor() const {
  for (std::size_t i = 0; i < records_.size(); ++i) {
    if (list_.candidates[i].has(direct_type))
      return !records_[i].failed && !std::isinf(inquiries_.direct_price());
  }
  return false;
}

std::optional<std::size_t> FallbackPolicy::other_direct() const {
  for (std::size_t i = 0; i < records_.size(); ++i) {
    if (list_.candidates[i].is_direct() && !records_[i].failed) return i;
  }
  return std::nullopt;
}

bool FallbackPolicy::outpaced(Trend trend, bool checking) {
  if (trend.iterations < fewest_to_judge || trend.needed < fewest_to_save) return false;
  const auto done = static_cast<double>(trend.iterations);
  const double most =
      costs_.direct_guess() < small_factors ? most_beside_small_factors : most_at_home;
  if (outlook().at_home && choice().has(amg_type) &&
      (trend.iterations < fewest_to_judge_at_home || done + trend.needed < most)) {
    return false;
  }
  const double needed = std::min(trend.needed, (checking ? horizon_in_check : horizon) * done);
  const double usual = costs_.usual_iterations(choice());
  // What slows one candidate is likely to slow the others.
  const double doubt = least_doubt * std::sqrt(std::max(1.0, needed / usual));
  successor_ = cheapest(
      price_to_beat(list_.candidates[current_], needed * costs_.iteration(choice())), false, doubt);
  if (successor_) {
    level_ = trend.needed > horizon * done;
    records_[current_].needed =
        trend.needed > hopeless * done ? needed_after_failure : trend.needed;
    return true;
  }
  return ends_direct() && trend.needed > hopeless * done && done > patience * usual &&
         std::isinf(inquiries_.direct_price());
}

double FallbackPolicy::iterations_to_spare() const {
  if (!successor_) return INFINITY;
  if (!level_) return 0;
  const bool factors_next = list_.candidates[*successor_].factors();
  return factors_next ? inquiries_.direct_price() / (2 * costs_.iteration(choice())) : INFINITY;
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
    next = factored ? other_direct() : cheapest(INFINITY, true, least_doubt);
  }
  if (!next) return false;
  const std::string fate = reason == Reason::slow      ? "was too slow"
                           : reason == Reason::refused ? "did not fit in memory"
                                                       : join("failed (", word_for(reason), ")");
  latest_turn_ = join("; ", list_.candidates[*next].text(), " took over when ",
                      current_ == 0 && opening_ == 0 ? "that" : choice().text(), " ", fate);
  current_ = *next;
  return true;
}

}  // namespace sparsa::detail
