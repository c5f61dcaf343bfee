#include "eigen/krylov/exclusion.hpp"

#include <algorithm>

#include "core/poll.hpp"

namespace sparsa::detail {

double clearing_growth(Index rows) { return 1e4 * std::sqrt(double(rows)); }

Suspect::Suspect(Scalar value) : value(value), multiples(1, 1) { multiples(0, 0) = 1; }

Projection Suspect::extended(const Projection& projected) const {
  poll();
  Projection all(1, projected.rows());
  all.place(0, 0, multiples);
  for (Index j = multiples.cols() - 1; j < projected.cols(); ++j) {
    Scalar next = value * all(0, j);
    for (Index i = 0; i <= j; ++i) next -= all(0, i) * projected(i, j);
    all(0, j + 1) = next / projected(j + 1, j);
  }
  return all;
}

void Growth::extend(const Projection& projected) {
  logarithm_ = settled_logarithm_;
  for (Index j = kept_; j < projected.cols(); ++j) {
    logarithm_ += std::log(std::abs(projected(j + 1, j)));
  }
}

void Growth::discard(std::span<const Scalar> roots, Index kept) {
  roots_.insert(roots_.end(), roots.begin(), roots.end());
  kept_ = kept;
  settled_logarithm_ = logarithm_;
}

double Growth::lacking(Scalar value, std::span<const Scalar> present, Index rows) const {
  poll();
  double logarithm = -logarithm_;
  // A logarithm for each root would be slow, so the squares are multiplied until they near
  // overflow.
  double squares = 1;
  for (const std::span<const Scalar> roots : {present, std::span(roots_)}) {
    for (const Scalar root : roots) {
      const Scalar gap = value - root;
      squares *= gap.real() * gap.real() + gap.imag() * gap.imag();
      if (squares > 1e-50 && squares < 1e50) continue;
      logarithm += std::log(squares) / 2;
      squares = 1;
    }
  }
  logarithm += std::log(squares) / 2;
  if (starting_gain > 0)
    logarithm += std::log(std::clamp(std::abs(value) / starting_gain, 1e-4, 1.0));
  return clearing_growth(rows) * std::exp(std::min(-logarithm, 600.0));
}

std::span<const Scalar> Growth::recent_roots() const {
  return std::span(roots_).last(std::min<std::size_t>(roots_.size(), 1000));
}

}  // namespace sparsa::detail
