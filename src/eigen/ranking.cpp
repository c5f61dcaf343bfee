#include "eigen/ranking.hpp"

#include <cmath>

namespace sparsa::detail {
namespace {

Scalar finite_reciprocal(Scalar value) { return std::abs(value) > 1e-150 ? 1.0 / value : 1e150; }

}  // namespace

Scalar Ranking::ranked(Scalar value) const {
  if (!sigma) return value - zero.value_or(0);
  const Scalar inverse = finite_reciprocal(value - *sigma);
  return zero ? (value - *zero) * inverse : inverse;
}

Scalar Ranking::unranked(Scalar rank) const {
  if (!sigma) return rank + zero.value_or(0);
  return *sigma +
         (zero ? (*sigma - *zero) * finite_reciprocal(rank - 1.0) : finite_reciprocal(rank));
}

double Ranking::merit(Scalar value) const {
  if (sigma && std::abs(value - *sigma) <= at_sigma) return HUGE_VAL;
  const Scalar rank = ranked(value);
  const double imaginary = real ? std::abs(rank.imag()) : rank.imag();
  switch (which) {
    case Which::smallest: return -rank.real();
    case Which::largest: return rank.real();
    case Which::smallest_imaginary: return -imaginary;
    case Which::largest_imaginary: return imaginary;
    default: return std::abs(rank);
  }
}

std::optional<Scalar> Ranking::with_merit(double level, Scalar rank) const {
  if (which == Which::magnitude) return unranked(std::polar(level, std::arg(rank)));
  const double part =
      which == Which::smallest || which == Which::smallest_imaginary ? -level : level;
  if (which == Which::smallest || which == Which::largest) return unranked({part, rank.imag()});
  if (real && part < 0) return std::nullopt;
  return unranked({rank.real(), part});
}

}  // namespace sparsa::detail
