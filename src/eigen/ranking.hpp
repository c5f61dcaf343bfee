// Which eigenvalues are wanted, as an order on the complex plane.
#pragma once

#include <optional>
#include <sparsa/types.hpp>

namespace sparsa::detail {

enum class Which { smallest, largest, magnitude, smallest_imaginary, largest_imaginary };

/// `which` ranks (lambda - zero) / (lambda - sigma). A factor that is absent counts as 1, but
/// without either it ranks lambda.
struct Ranking {
  Scalar ranked(Scalar value) const;
  Scalar unranked(Scalar rank) const;
  /// The greater, the more an eigenvalue is wanted.
  double merit(Scalar value) const;
  /// Of the values that have this merit, if there are any, the one whose rank is nearest to `rank`.
  std::optional<Scalar> with_merit(double level, Scalar rank) const;
  bool wants_a_side() const { return which == Which::smallest || which == Which::largest; }

  Which which = Which::smallest;
  std::optional<Scalar> sigma = std::nullopt;
  std::optional<Scalar> zero = std::nullopt;
  /// Whether values come in conjugate pairs, so that the sign of an imaginary part does not count.
  bool real = false;
  /// Whether a value whose merit is negative, on the other side of sigma, is never wanted.
  bool one_sided = false;
  /// A value so near to sigma is on both sides of it, whichever way it was rounded.
  double at_sigma = 0;
};

}  // namespace sparsa::detail
