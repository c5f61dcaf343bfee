// Matrices that are computed from a system's, by steps that a refresh repeats in place.
#pragma once

#include <deque>
#include <functional>

#include "comm/halo.hpp"
#include "operator/subset.hpp"

namespace sparsa::detail {

/// A matrix of any shape; or, with the halo of its columns, one rank's rows of it.
struct Divided : Matrix {
  HaloPtr halo = nullptr;

  Index own_columns() const { return halo ? halo->own() : cols(); }
};

/// Operands are references that it has returned, of one scalar type, and stay valid as long as it
/// lives. On one device a refresh allocates nothing and moves no values but the source's. Across
/// ranks all calls are collective.
class Derivation {
 public:
  Derivation(const Matrix& a, HaloPtr halo) : matrices_{{a, std::move(halo)}} {}
  Derivation(const Derivation&) = delete;
  Derivation& operator=(const Derivation&) = delete;

  /// The system's matrix, with its latest values.
  const Divided& source() const { return matrices_.front(); }
  /// A matrix whose values are constant, or are written by a `step`.
  const Divided& hold(Divided a) { return matrices_.emplace_back(std::move(a)); }
  /// The same with the pattern and the halo of another.
  const Divided& like(const Divided& a);
  /// Runs it now, and in its turn on each refresh.
  void step(std::function<void()> work);

  const Divided& product(const Divided& a, const Divided& b);
  /// The diagonal of that product, if it is square, as a vector.
  Block product_diagonal(const Divided& a, const Divided& b);
  /// The rows of the result are divided as A's columns are.
  const Divided& adjoint(const Divided& a, bool conjugated = true);
  /// A + factor B
  const Divided& sum(const Divided& a, double factor, const Divided& b);
  const Divided& part(const Divided& a, const Subset& rows, const Subset& columns);
  /// diag(left) A diag(right), for a rank's own elements, of A's type. Either may be empty.
  const Divided& scaled(const Block& left, const Divided& a, const Block& right);
  /// A square matrix that shares the values of a rank's own elements.
  const Divided& diagonal(const Block& elements);

  void refresh(const Matrix& a);

 private:
  std::deque<Divided> matrices_;
  std::vector<std::function<void()>> steps_;
};

}  // namespace sparsa::detail
