// A basis on the device that Arnoldi's process extends, as eigen/krylov/kernels/arnoldi.hpp
// describes.
#pragma once

#include <sparsa/operator.hpp>

#include "dense/views.hpp"
#include "eigen/krylov/schur.hpp"
#include "krylov/basis.hpp"

namespace sparsa::detail {

/// What the steps since the last settled vector have found.
struct ArnoldiSteps {
  /// A column for each step, and a row for each vector: A v_j = V h_j.
  Projection hessenberg;
  /// The upper triangle of V^H B V.
  Projection gram;
  /// Near breakdown: a product was almost in the span of the basis, so a restart is needed.
  bool halted = false;
};

class Arnoldi {
 public:
  using Function = LinearOperator::Function;

  /// `metric`, which may be empty, applies the B of the inner product.
  Arnoldi(Device device, Dtype dtype, Index rows, Function metric = {});

  /// The most vectors that a basis of this type can have.
  static Index most_vectors(Dtype dtype);
  /// Makes room for so many, and keeps those that there are.
  void reserve(Index vectors);
  Index size() const { return size_; }
  View vector(Index which) const;

  /// Appends x, made orthonormal to a basis that is so, and returns the norm that was left of it.
  /// If that is nothing, or is not finite, it is not appended. Throws ValueError if B is
  /// indefinite.
  double append(ConstView x);
  /// Takes from a packed x its parts along the first `count` vectors, which are orthonormal. If
  /// `thorough`, again while that gains, as a row that is far heavier than the rest may need.
  void purge(View x, Index count, bool thorough) const;
  /// Under B, of a packed x.
  double norm_of(ConstView x) const;
  /// V^H x, for a packed x.
  Projection products(ConstView x) const;
  /// y = V C, where C has a row for each of the leading vectors. If V is real and y complex, then y
  /// is packed.
  void combine(const Projection& c, View y) const;
  /// Replaces the vectors from `first` on by V C, after which all are orthonormal.
  void restart(Index first, const Projection& c);

  /// Queues a step: the next vector, from the product of the last. It does not wait for the device.
  /// If `selective`, it takes from the product only the vectors that it must.
  void step(const Function& apply, bool selective);
  /// Whether further steps would do nothing.
  bool halted() const;
  /// Drops the steps that did nothing.
  ArnoldiSteps steps();

 private:
  View span(const Basis& basis, Index first, Index count) const;
  ConstView weighted(ConstView x, const Block& room) const;
  /// Queues the products of the basis with B w and B v, unless steps have halted before `step`.
  void gather(int step, ConstView w, ConstView bw, ConstView bv) const;
  void resume();

  Function metric_;
  kernels::Slabs slabs_;
  Block w_;
  Block bw_;
  Block bv_;
  Basis basis_;
  Index capacity_ = 0;
  Index size_ = 0;
  /// The first vector whose product has been taken since the basis was last orthonormal.
  Index settled_ = 0;
  Buffer state_;
  Buffer partials_;
  Buffer products_;
  Buffer terms_;
  /// A row for each step: its column of G, and then of H.
  Block columns_;
};

}  // namespace sparsa::detail
