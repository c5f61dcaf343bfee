// For a Hermitian A with its spectrum in c - h to c + h (Tal-Ezer and Kosloff, 1984):
//   exp(t A) = exp(t c) (I_0(t h) + 2 I_1(t h) T_1(X) + 2 I_2(t h) T_2(X) + ...),  X = (A - c) / h.
// It takes about 9 sqrt(t h) terms for a real t, and |t| h for an imaginary one.
#include <iomanip>
#include <utility>

#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "expm/evolution.hpp"
#include "expm/spectrum.hpp"

namespace sparsa::detail {
namespace {

/// A step's rounding error is proportional to the largest exp(t lambda) on the interval. So the
/// interval may overshoot the spectrum by at most this over t.
constexpr double most_overshoot = 2;
/// The logarithm of a step's largest growth. More would swamp a vector that does not grow.
constexpr double most_growth = 6;

/// The series' weights for Re z >= 0, over exp(z): by Miller's recurrence for the Bessel functions.
std::vector<Scalar> weights_for(Scalar z, double epsilon) {
  if (std::abs(z) < 1e-17) return {1, z};
  // Start where the dominant solution has grown enough that the error of the start is negligible.
  Index count = 1;
  const double far = 1e25 * std::max(1.0, std::abs(z));
  for (Scalar before = 0, now = 1; std::abs(now) < far; ++count) {
    before = std::exchange(now, before - 2.0 * static_cast<double>(count) / z * now);
  }
  std::vector<Scalar> weights(count + 2);
  weights[count] = 1;
  Scalar sum = 0;
  for (Index k = count; k > 0; --k) {
    weights[k - 1] = 2.0 * static_cast<double>(k) / z * weights[k] + weights[k + 1];
    sum += weights[k];
  }
  weights[0] /= 2;
  sum += weights[0];
  for (Scalar& weight : weights) weight /= sum;

  for (double tail = 0; weights.size() > 2; weights.pop_back()) {
    tail += std::abs(weights.back());
    if (tail > epsilon / 8) break;
  }
  return weights;
}

/// The end of the interval where |exp(t lambda)| is largest.
double leading_end(Interval interval, Scalar t) {
  return t.real() < 0 ? interval.low : interval.high;
}

double steps_for(Interval interval, Scalar t) {
  return std::max(1.0, std::ceil(t.real() * leading_end(interval, t) / most_growth));
}

double products_for(Interval interval, const Horizon& horizon) {
  double most = 0;
  for (const Scalar t : horizon.times) {
    const Scalar z = t * (interval.width() / 2);
    const double steps = steps_for(interval, t);
    most = std::max(most, steps + std::abs(z.imag()) + 9 * std::sqrt(steps * std::abs(z.real())));
  }
  return most;
}

bool is_tight(const SpectrumEnds& ends, const Horizon& horizon) {
  if (!std::isfinite(ends.outer().width())) return false;
  const auto overshoots = [&](Scalar t) {
    const double excess = leading_end(ends.outer(), t) - leading_end(ends.inner(), t);
    return t.real() * excess / steps_for(ends.outer(), t) > most_overshoot;
  };
  const double saving = products_for(ends.outer(), horizon) - products_for(ends.inner(), horizon);
  return saving <= static_cast<double>(ends.steps() + 32) &&
         std::ranges::none_of(horizon.times, overshoots);
}

Interval interval_for(FusedOperator& a, const Horizon& horizon) {
  const double epsilon = epsilon_of(a.dtype());
  const auto radius = [](Interval each) { return std::max(-each.low, each.high); };
  SpectrumEnds ends(a);
  for (;; ends.narrow()) {
    const double size = horizon.farthest() * radius(ends.inner());
    if (size * epsilon > 0.1) {
      fail("t A is too large: at a norm of ", std::setprecision(2), size, ", rounding in ",
           name_of(a.dtype()), " would leave no digit of exp(t A) B");
    }
    horizon.afford(std::max(products_for(ends.inner(), horizon), double(ends.steps())), "");
    if (is_tight(ends, horizon)) break;
  }
  horizon.afford(products_for(ends.outer(), horizon), "");
  const double rounding = 4 * epsilon * radius(ends.outer()) + 1e-300;
  return {ends.outer().low - rounding, ends.outer().high + rounding};
}

class Chebyshev final : public Stepper {
 public:
  Chebyshev(FusedOperator& a, const Horizon& horizon)
      : interval_(interval_for(a, horizon)), epsilon_(epsilon_of(a.dtype())) {}

  void advance(Evolution& evolution, Scalar t) override {
    const auto steps = static_cast<Index>(steps_for(interval_, t));
    for (Index done = 0; done < steps; ++done) step(evolution, t / static_cast<double>(steps));
  }

 private:
  /// Halves the step if a column would decay below the rounding error of the leading end.
  void step(Evolution& evolution, Scalar t) {
    sum_series(evolution, t);
    if (keeps_digits(evolution)) return evolution.accept();
    step(evolution, t / 2.0);
    step(evolution, t / 2.0);
  }

  void sum_series(Evolution& evolution, Scalar t) {
    // With h of this sign, c + h is the leading end, and Re(t h) is not negative.
    const double h = (t.real() < 0 ? -0.5 : 0.5) * interval_.width();
    const double c = leading_end(interval_, t) - h;
    const std::vector<Scalar> weights = weights_for(t * h, epsilon_);
    evolution.begin(t * leading_end(interval_, t), weights[0]);
    // T_1 = X;  T_k = 2 X T_k-1 - T_k-2
    for (std::size_t k = 1; k < weights.size(); ++k) {
      evolution.add(
          {.shift = c, .factor = (k > 1 ? 2 : 1) / h, .weight = weights[k], .recurs = k > 1});
      if (k % 256 == 0) check_bounded(evolution, evolution.latest_sizes());
    }
  }

  bool keeps_digits(const Evolution& evolution) const {
    const std::vector<kernels::TermSize> sizes = evolution.latest_sizes();
    check_bounded(evolution, sizes);
    const double least = epsilon_ > 1e-10 ? 1e-4 : 1e-6;
    for (int c = 0; c < evolution.columns(); ++c) {
      if (!evolution.vanished(c) && std::sqrt(sizes[c].sum) < least * evolution.norm(c))
        return false;
    }
    return true;
  }

  /// |T_k(X)| <= 1 if all is as assumed.
  static void check_bounded(const Evolution& evolution,
                            const std::vector<kernels::TermSize>& sizes) {
    for (int c = 0; c < evolution.columns(); ++c) {
      if (std::sqrt(sizes[c].term) <= 100 * evolution.norm(c)) continue;
      fail("the series for exp(t A) B diverges: A is said to be Hermitian, but is not, or is not ",
           "linear and finite");
    }
  }

  Interval interval_;
  double epsilon_;
};

}  // namespace

std::unique_ptr<Stepper> make_chebyshev(FusedOperator& a, const Horizon& horizon) {
  return std::make_unique<Chebyshev>(a, horizon);
}

}  // namespace sparsa::detail
