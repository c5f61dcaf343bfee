// The state of exp(t A) B during time stepping, and the series that advance it.
#pragma once

#include "expm/kernels/expm.hpp"
#include "solve/fused_operator.hpp"

namespace sparsa::detail {

/// As kernels::SeriesStep has them.
struct Term {
  Scalar shift;
  Scalar factor;
  Scalar weight = 1;
  bool recurs = false;
};

/// Each column is kept near norm 1, with a separate binary exponent, to avoid over- and underflow.
class Evolution {
 public:
  /// The sizes of this many of the latest terms are kept.
  static constexpr int remembered = 4;

  Evolution(FusedOperator& a, int columns);

  /// From any device. Throws ValueError if it is not finite.
  void load(ConstView b);
  /// To any device. Throws ValueError if it overflows.
  void store(View x);

  /// Starts a sum, to be multiplied by exp(`logarithm`), with `weight` times the vectors.
  void begin(Scalar logarithm, Scalar weight);
  void add(const Term& term);
  /// Waits for them. Term k, counting from 1, is at ((k - 1) % remembered) * columns + column.
  std::vector<kernels::TermSize> term_sizes() const;
  /// Those of the last term, for each column.
  std::vector<kernels::TermSize> latest_sizes() const;
  /// Makes the sum the vectors.
  void accept();

  int columns() const { return static_cast<int>(norms_.size()); }
  /// Of a column, in the scale of the terms.
  double norm(int column) const { return norms_[column]; }
  /// Whether it would be stored as zero.
  bool vanished(int column) const { return norms_[column] == 0 || exponents_[column] < -1100; }

 private:
  void normalise(const char* name);
  [[noreturn]] void overflow() const;

  FusedOperator& a_;
  Block vectors_;
  Block sum_;
  Block term_;
  Block next_;
  Buffer sizes_;
  std::vector<double> norms_;
  std::vector<double> exponents_;
  /// The sum's multiplier is 2^exponent times a fraction, which goes into the weights.
  double exponent_ = 0;
  Scalar fraction_;
  Scalar first_weight_;
  Index terms_ = 0;
};

/// One way to step, made for a matrix and the times that it is to reach.
class Stepper {
 public:
  Stepper() = default;
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  virtual ~Stepper() = default;

  /// Multiplies the vectors by exp(t A).
  virtual void advance(Evolution& evolution, Scalar t) = 0;
};

/// The times to reach, and what that may cost.
struct Horizon {
  std::vector<Scalar> times;
  Index max_products;

  double farthest() const;
  /// Throws ValueError if so many products are too many.
  void afford(double products, const char* advice) const;
};

/// For a Hermitian A.
std::unique_ptr<Stepper> make_chebyshev(FusedOperator& a, const Horizon& horizon);
std::unique_ptr<Stepper> make_taylor(FusedOperator& a, const Horizon& horizon);

}  // namespace sparsa::detail
