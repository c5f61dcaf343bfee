// Kernels that pass weights along pairs of entries, so that w[i] a[i][j] = w[j] a[j][i].
#pragma once

#include "precond/amg/balance/kernels/balance.hpp"

namespace sparsa::kernels {

struct SharePulls {
  CsrRef<double> a;
  const LineSums* sums;
  double* to;

  SPARSA_INLINE void operator()(Cell at) const {
    const double pull = sums[at.row].pull;
    for (Index p = a.begin(at.row) + at.lane, end = a.end(at.row); p < end; p += at.lanes) {
      to[p] = a.columns[p] == at.row ? 1 : pull > 0 ? a.values[p] / pull : 0;
    }
  }
};

struct NameFirstMembers {
  PatternRef members;
  NamesRef names;
  Index* to;

  SPARSA_INLINE void operator()(Index i) const { to[i] = names[members.columns[members.begin(i)]]; }
};

/// Labels each unknown with the name of its aggregate's first member, or with its own if it is in
/// none. Those that have their own start with a weight of 1, and the others with 0.
struct PlantSeeds {
  PatternRef aggregate;
  const Index* seeds;
  NamesRef names;
  Index* labels;
  double* weights;

  SPARSA_INLINE void operator()(Index i) const {
    labels[i] = aggregate.length(i) > 0 ? seeds[aggregate.columns[aggregate.begin(i)]] : names[i];
    weights[i] = labels[i] == names[i] ? 1 : 0;
  }
};

/// An unknown without a weight takes one from the neighbours of its label that have one. Counts
/// those that do.
struct PassOnWeights {
  using Totals = TotalsOf<1>;
  /// The rows or the columns, each with its own ghosts.
  struct Lines {
    CsrRef<double> a;
    const Index* labels;
    const double* weights;

    SPARSA_INLINE double pull(Cell at, bool weighs) const {
      double sum = 0;
      for (Index p = a.begin(at.row) + at.lane, end = a.end(at.row); p < end; p += at.lanes) {
        const int j = a.columns[p];
        if (weights[j] == 0 || labels[j] != labels[at.row]) continue;
        sum -= weighs ? a.values[p] * weights[j] : a.values[p];
      }
      return at.sum(sum);
    }
  };
  Lines rows;
  Lines columns;
  double* to;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    double weight = rows.weights[at.row];
    if (weight == 0) {
      const double given = rows.pull(at, false);
      const double taken = columns.pull(at, true);
      if (given > 0) weight = taken / given;
      if (at.lane == 0 && weight != 0) totals.add(0, 1);
    }
    if (at.lane == 0) to[at.row] = weight;
  }
};

/// Multiplies the weights by factors. Finds the largest pull of a row then, and the inverse of the
/// least. A factor that is not a positive number makes both huge.
struct WeighRowPulls {
  using Totals = TotalsOf<0, 2>;
  const LineSums* sums;
  const double* factors;
  double* weights;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const double factor = factors[at.row];
    weights[at.row] *= factor;
    const bool sound = factor > 0 && is_finite(factor);
    if (sound && sums[at.row].pull == 0) return;
    totals.raise(0, sound ? factor * sums[at.row].pull : 1e300);
    totals.raise(1, sound ? 1 / (factor * sums[at.row].pull) : 1e300);
  }
};

}  // namespace sparsa::kernels
