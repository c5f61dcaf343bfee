#include "solve/warm_start.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "device/capacity.hpp"
#include "solve/kernels/warm_start.hpp"
#include "solve/preconditioning.hpp"

namespace sparsa::detail {
namespace {

/// Wider blocks are seldom steps in time, and smaller systems have little to gain.
constexpr Index most_warm_columns = 4;
constexpr Index least_warm_rows = 1000;
/// A combination must cut the residual to this share. Unrelated answers then change no bit.
constexpr double useful_share = 0.25;
/// A short run from a good guess may never meet a nearly null mode that a run from zero would. So
/// it must end within this factor of where that one did.
constexpr double depth_slack = 4;
/// One run cannot match a solve that was refined so far below the rounding of x.
constexpr double deepest_in_epsilons = 1e-3;
constexpr Index longest_rest = 256;
/// No equation holds x's part along an unknown null vector, so extrapolation would make it grow.
constexpr double most_growth = 3;
constexpr int most_drifts = 3;

double hash_of_system(const Verifier& verifier) {
  const ConstView r = verifier.scaled_residual();
  const kernels::HashSystem hash{verifier.analysis().weights.as<double>(), elements<double>(r),
                                 static_cast<int>(r.cols) * (is_complex(r.dtype) ? 2 : 1)};
  return sum_over(verifier.analysis().halo, reduce(r.device, {r.rows}, hash).value[0]);
}

/// A checksum that takes no pass.
double sum_of_norms(const Verifier::Checks& checks, bool guessed) {
  double sum = guessed ? 1 : 0;
  for (const kernels::ColumnCheck& check : checks) {
    sum += check.b.plain + check.b.weighted + check.r.plain + std::log(check.scale.plain) +
           std::log(check.scale.weighted);
  }
  return sum;
}

/// Whether the caller's start is to come back as it is, in some column, or b is zero in all.
bool needs_no_start(const Verifier::Checks& checks, const Goal& goal) {
  const auto is_zero = [](const kernels::ColumnCheck& check) { return check.b.plain == 0; };
  const auto is_solved = [&](const kernels::ColumnCheck& check) {
    return !is_zero(check) && ConvergenceTest(check, goal).may_stand();
  };
  return std::ranges::all_of(checks, is_zero) || std::ranges::any_of(checks, is_solved);
}

}  // namespace

bool WarmStart::may_gain(const Goal& goal) const {
  const bool has_room =
      goal.maxiter_renews || goal.maxiter >= trial() + 5 * unaided_.iterations / 4;
  const double epsilon = kernels::Standard::of(-1, 0, goal.single).epsilon;
  return terms_.allowed && goal.rows >= least_warm_rows &&
         std::ssize(loaded_) <= most_warm_columns && drifts_ < most_drifts && has_room &&
         depth_ >= deepest_in_epsilons * epsilon;
}

void WarmStart::forget() {
  for (AnswerTable& table : tables_) table.clear();
  aided_print_.reset();
}

void WarmStart::pause() {
  forget();
  credit_ = first_credit;
  resting_ = next_rest_;
  next_rest_ = std::min(2 * next_rest_, longest_rest);
}

Verifier::Checks WarmStart::aid(const Verifier::Checks& checks, Goal& goal) {
  aided_ = goal.guessed = true;
  goal.trial = trial();
  goal.depth = depth_slack * depth_;
  return checks;
}

Verifier::Checks WarmStart::begin(Verifier& verifier, const Terms& terms, const Load& load,
                                  Goal& goal) {
  Verifier::Checks plain = load();
  if (plain.size() != loaded_.size()) *this = {};
  loaded_ = plain;
  terms_ = terms;
  guessed_ = goal.guessed;
  aided_ = false;
  print_.reset();
  const double norms = sum_of_norms(plain, guessed_);
  if (!std::exchange(begun_, true)) {
    first_ = norms;
    return plain;
  }
  if (!may_gain(goal)) {
    // This solve may change those terms, and a repeat of it must still start as it does.
    forget();
    return plain;
  }
  if (needs_no_start(plain, goal)) return plain;
  if (resting_ > 0) {
    --resting_;
    return plain;
  }

  // A system that comes again starts as it did before, and so ends with the same bits.
  const Print print{norms, hash_of_system(verifier)};
  if (print == aided_print_) return aid(verifier.start_from(guess_), goal);
  if (std::ranges::count(unaided_prints_, print) > 0) return plain;
  if (norms == first_) {
    first_.reset();
    print_ = print;
    return plain;
  }
  if (credit_ <= 0) {
    pause();
    return plain;
  }
  print_ = print;
  aided_print_.reset();
  if (tables_.empty() || tables_.front().empty()) return plain;

  credit_ -= 1;
  for (int c = 0; c < std::ssize(plain); ++c) {
    tables_[c].project(verifier, c, plain[c].scale.plain, guess_);
  }
  const Verifier::Checks better = verifier.start_from(guess_);
  const auto gains = [](const kernels::ColumnCheck& now, const kernels::ColumnCheck& before) {
    return now.reducible.plain <= useful_share * before.reducible.plain &&
           now.reducible.weighted <= before.reducible.weighted;
  };
  if (!std::ranges::equal(better, plain, gains)) return load();
  aided_print_ = print;
  return aid(better, goal);
}

bool WarmStart::reserve(const Verifier& verifier) {
  if (!tables_.empty()) return true;
  const Matrix& a = verifier.matrix();
  const Index columns = verifier.x().cols;
  // A rebuild may need as much again as is in use, and must not fail for the sake of this.
  const Index wanted = 2 * (a.device().memory_in_use() + columns * AnswerTable::bytes_for(a));
  const auto allocate = [&] {
    guess_ = Block(a.device(), a.dtype, a.rows(), columns);
    for (Index c = 0; c < columns; ++c) tables_.emplace_back(a);
  };
  const bool made = wanted <= total_memory(a.device()) && unless_memory_lacks(allocate);
  if (!most_over(verifier.analysis().halo, !made)) return true;
  tables_.clear();
  guess_ = {};
  pause();
  return false;
}

void WarmStart::record(const Verifier& verifier) {
  double gain = 0;
  for (int c = 0; c < std::ssize(loaded_); ++c) {
    const kernels::Norms& b = loaded_[c].b;
    const kernels::Norms& scale = loaded_[c].scale;
    const double size = tables_[c].record(verifier, c, scale.plain);
    if (b.plain > 0) {
      gain = std::max(gain, size / std::sqrt(b.plain * b.weighted * scale.plain / scale.weighted));
    }
  }
  if (!aided_) {
    largest_gain_ = std::max(largest_gain_, gain);
  } else if (!terms_.determinate && gain > most_growth * largest_gain_) {
    for (AnswerTable& table : tables_) table.clear();
    // From zero the next answer is rid of such a part. An x0 would hand it on.
    if (guessed_) ++drifts_;
  }
}

void WarmStart::end(const Verifier& verifier, const std::vector<ColumnResult>& results) {
  const Index iterations = std::ranges::max_element(results, {}, &Outcome::iterations)->iterations;
  if (!aided_ && iterations > 0) {
    depth_ = 1;
    for (const ColumnResult& result : results) {
      if (result.iterations > 0) depth_ = std::min(depth_, result.history.back());
    }
    unaided_.iterations = iterations;
    unaided_.residual = std::ranges::max_element(results, {}, &Outcome::residual)->residual;
  }
  if (!print_) return;
  if (aided_) {
    const auto saved = static_cast<double>(unaided_.iterations - iterations);
    credit_ = std::min(credit_ + saved / static_cast<double>(overhead()), 2 * first_credit);
  } else {
    unaided_prints_.at(unaided_count_++ % unaided_prints_.size()) = *print_;
  }
  // Two systems are not yet a sequence, and one that takes so few iterations has none to spare.
  if (unaided_count_ < 2 || unaided_.iterations <= overhead() + 1) return;
  if (std::ranges::all_of(results, &Outcome::converged) && reserve(verifier)) record(verifier);
}

}  // namespace sparsa::detail
