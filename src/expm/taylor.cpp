// For any A: steps of the Taylor series of A less its mean eigenvalue, cut off where the terms
// vanish (Al-Mohy and Higham, 2011). The length of a step comes from the terms of the one before,
// not from norms of A's powers, so an operator needs no adjoint.
#include "device/dispatch.hpp"
#include "expm/evolution.hpp"
#include "expm/spectrum.hpp"

namespace sparsa::detail {
namespace {

constexpr int most_terms = 64;

struct Trial {
  bool accepted = false;
  int terms = 0;
  /// The x for which the last terms are like those of exp(x).
  double rate = 0;
};

class Taylor final : public Stepper {
 public:
  Taylor(FusedOperator& a, const Horizon& horizon)
      : horizon_(horizon),
        farthest_(horizon.farthest()),
        outline_(a),
        epsilon_(epsilon_of(a.dtype())),
        best_rate_(is_single(a.dtype()) ? 3 : 6),
        most_cancellation_(is_single(a.dtype()) ? 30 : 500),
        length_(best_rate_ / outline_.size) {}

  void advance(Evolution& evolution, Scalar t) override {
    const double whole = std::abs(t);
    for (double done = 0; done < whole;) {
      const bool last = length_ >= whole - done;
      // The difference is exact, so that the steps add up to t.
      const double reached = last ? whole : done + length_;
      const double length = reached - done;
      const Trial trial = attempt(evolution, t / whole * length);
      if (trial.accepted) {
        evolution.accept();
        done = reached;
        if (last) break;
      }
      const double change = std::clamp(best_rate_ / trial.rate, 1e-3, trial.accepted ? 4 : 0.5);
      length_ = change * length;
      if (change < 1.1) {
        horizon_.afford(trial.terms * farthest_ / length_,
                        "; a Hermitian matrix, or an operator that says it is, takes far fewer");
      }
    }
  }

 private:
  Trial attempt(Evolution& evolution, Scalar step) const {
    constexpr int group = Evolution::remembered;
    const int columns = evolution.columns();
    std::vector<double> largest(columns);
    Trial trial;
    evolution.begin(step * outline_.mean, 1);
    for (bool vanished = false; !vanished && trial.terms < most_terms;) {
      for (int k = 0; k < group; ++k) {
        // term = step (A - mean) term / k
        evolution.add(
            {.shift = outline_.mean, .factor = step / static_cast<double>(++trial.terms)});
      }
      const std::vector<kernels::TermSize> sizes = evolution.term_sizes();
      vanished = trial.accepted = true;
      trial.rate = 0;
      for (int c = 0; c < columns; ++c) {
        if (evolution.norm(c) == 0) continue;
        const auto term = [&](int k) { return std::sqrt(sizes[k * columns + c].term); };
        const double sum = std::sqrt(sizes[(group - 1) * columns + c].sum);
        if (!std::isfinite(sum)) return {.terms = trial.terms, .rate = HUGE_VAL};
        for (int k = 0; k < group; ++k) largest[c] = std::max(largest[c], term(k));
        vanished = vanished && term(group - 2) + term(group - 1) <= epsilon_ * sum;
        trial.accepted = trial.accepted && vanished &&
                         largest[c] <= most_cancellation_ * std::max(sum, evolution.norm(c));
        const double power = std::tgamma(trial.terms + 1) * term(group - 1) / evolution.norm(c);
        trial.rate = std::max(trial.rate, std::pow(power, 1.0 / trial.terms));
      }
    }
    return trial;
  }

  const Horizon& horizon_;
  double farthest_;
  Outline outline_;
  double epsilon_;
  /// Longer steps take fewer products, but their terms grow larger before they cancel.
  double best_rate_;
  double most_cancellation_;
  double length_;
};

}  // namespace

std::unique_ptr<Stepper> make_taylor(FusedOperator& a, const Horizon& horizon) {
  return std::make_unique<Taylor>(a, horizon);
}

}  // namespace sparsa::detail
