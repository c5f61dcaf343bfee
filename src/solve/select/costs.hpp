// What each choice is expected to cost, in nominal seconds. The figures follow from sizes and the
// kind of device alone, so that a solve makes the same choices on every run.
#pragma once

#include "solve/select/candidates.hpp"

namespace sparsa::detail {

class Costs {
 public:
  /// The settings are those of the methods.
  explicit Costs(const Matrix& a, Settings settings = {}, const HaloPtr& halo = nullptr);

  /// For a choice that is not direct.
  double setup(const Choice& choice) const;
  double iteration(const Choice& choice) const;
  /// The expected iterations, before a run has measured its rate.
  double usual_iterations(const Choice& choice) const;

  /// Of ordering, factoring and solving: a guess from the size, as if for a planar mesh.
  double direct_guess() const;
  /// Of factoring and solving, once ordered.
  double direct(double factor_entries, double flops) const;

 private:
  /// Of so many launches that read the matrix and a vector so many times in all.
  double work(double products, double vectors, double launches) const;

  double rows_;
  double entries_;
  /// They share an iteration, but only one of them factors.
  int ranks_;
  Settings settings_;
  bool on_gpu_;
  /// The cost of an element's arithmetic or traffic, relative to a real one's.
  double weight_;
};

}  // namespace sparsa::detail
