// What each choice is expected to cost, in nominal seconds. The figures follow from sizes and the
// kind of device alone, so that a solve makes the same choices on every run.
#pragma once

#include "solve/select/candidates.hpp"
#include "solve/select/fill.hpp"

namespace sparsa::detail {

struct Prices;

class Costs {
 public:
  /// Over all ranks, which share an iteration, though only one of them factors.
  struct Sizes {
    double rows;
    double entries;
    bool complex = false;
    bool on_gpu = false;
    int ranks = 1;
    /// Whether a product takes its long rows apart, which doubles a small iteration's time.
    bool cuts_rows = false;
  };

  /// The settings are those of the methods.
  explicit Costs(Sizes sizes, Settings settings = {});
  explicit Costs(const Matrix& a, Settings settings = {}, const HaloPtr& halo = nullptr);

  /// For a choice that does not factor.
  double setup(const Choice& choice) const;
  double iteration(const Choice& choice) const;
  /// The expected iterations, before a run has measured its rate.
  double usual_iterations(const Choice& choice) const;
  /// Those of cg with an incomplete factorisation.
  double one_level_iterations() const;

  double ordering() const;
  /// Of ordering, factoring and solving: a guess from the size, as if for a planar mesh.
  double direct_guess() const;
  /// The same from the growth of the graph, for factors with one triangle or two.
  double direct_guess(const FillGuess& fill, int triangles) const;
  /// Of factoring and solving, once ordered.
  double direct(double factor_entries, double flops) const;
  /// A factorisation with more operations takes longer.
  double flops_within(double seconds) const;

  /// A smaller gain is no reason to leave a candidate.
  double least_saving() const;
  bool on_gpu() const { return sizes_.on_gpu; }

 private:
  /// Of so many launches that read so many entries of a matrix and so many vectors in all.
  double work(double entries, double vectors, double launches) const;
  /// The entries that one of a Profile's products is worth.
  double preconditioner_entries() const;
  /// The cost of an element's arithmetic or traffic, relative to a real one's.
  double weight() const { return sizes_.complex ? 2 : 1; }

  Sizes sizes_;
  Settings settings_;
  const Prices* prices_;
};

}  // namespace sparsa::detail
