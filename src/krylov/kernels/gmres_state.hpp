// What GMRES keeps on the device, and its work on small matrices, for each column.
//
// The stored basis V is well conditioned but not quite orthonormal. The pass that projects a new
// product on V also takes the newest vector's inner products with the others, which give a
// triangular S with Q = V S orthonormal. So the second pass of Gram-Schmidt is made on S and not on
// the vectors, and the first may skip old vectors along which the product is small. The Hessenberg
// matrix holds A M V in terms of Q.
//
// A cycle may start with `kept` vectors from the last, as steps already taken. Each is the product
// of a stored combination of earlier vectors, and not of the vector before it.
#pragma once

#include "krylov/kernels/monitor.hpp"

namespace sparsa::kernels {

struct GmresColumn {
  /// The steps taken in this cycle, whether that is over, and the steps that x is about to take.
  int steps;
  bool closing;
  int owed;
  /// The steps that this cycle began with, and that the last one did.
  int kept;
  int kept_before;
  /// The steps of the last run's final cycle, if the next run may keep part of it.
  int spare;
  /// Whether the latest vector is more than noise; whether the kept ones have lost their
  /// orthogonality; and whether they come from another run.
  bool sound;
  bool drifted;
  bool resumed;
  /// The cycles in a row that gained nothing.
  int fruitless;
  /// Basis vectors are kept near the first residual's norm, which a preconditioner may rely on.
  double size;
  /// The residual at the start of the cycle is `unit` times the first vector not kept.
  double unit;
  /// The residual's norm, with a sign, at the start of the cycle and now.
  double opening;
  double residual;
  /// The largest |A M v| / |v| in this run, and the rounding level relative to it.
  double stretch;
  double negligible;
  /// The norm of the combination of vectors whose product is the newest less its earlier parts.
  double combination;
  /// The next vector is `scale` times the product less its parts along those from `first` on.
  int first;
  double scale;
  /// The norm of the product's part outside the basis, by Pythagoras.
  double outside;
  /// The last column of S is yet to be multiplied by this.
  double last_factor;
};

/// What belongs to one basis vector.
template <class T>
struct GmresEntry {
  Wide<T> cosine;
  double sine;
  /// The least-squares problem's right-hand side, rotated.
  Wide<T> rhs;
  double squared_norm;
  Wide<T> work;
  /// Its coefficients in the next vector or in x, and in the residual.
  T weight;
  T residual_weight;
};

/// A vector's inner products with w = A M v and with v, the newest vector.
template <class W>
struct GmresProducts {
  W with_product;
  W with_newest;
};

template <class T>
struct GmresRef {
  static constexpr int triangles = 4;
  MonitorRef monitor;
  GmresColumn* columns;
  int restart;
  GmresEntry<T>* all_entries;
  /// For each column four triangles, column-major: S, the rotated Hessenberg matrix R, the inverse
  /// of R times its diagonal, and the vectors that A M was applied to, in terms of Q.
  Wide<T>* matrices;

  SPARSA_INLINE Index width() const { return Index{restart} + 1; }
  SPARSA_INLINE GmresEntry<T>* entries(int column) const { return all_entries + column * width(); }
  SPARSA_INLINE Wide<T>* orthonormaliser(int column) const {
    return matrices + triangles * width() * width() * column;
  }
  SPARSA_INLINE Wide<T>* hessenberg(int column) const {
    return orthonormaliser(column) + width() * width();
  }
  SPARSA_INLINE Wide<T>* inverse(int column) const {
    return hessenberg(column) + width() * width();
  }
  SPARSA_INLINE Wide<T>* sources(int column) const { return inverse(column) + width() * width(); }

  /// Ends a cycle. One without progress would repeat exactly, unless the preconditioner varies.
  SPARSA_INLINE void close(int column, bool singular) const {
    constexpr double least_gain = 1e-6;
    constexpr int most_fruitless = 3;
    GmresColumn& state = columns[column];
    const bool gained = ::fabs(state.residual) < (1 - least_gain) * ::fabs(state.opening);
    state.closing = true;
    state.fruitless = gained ? 0 : state.fruitless + 1;
    state.sound = state.sound && gained;
    if (gained || !monitor.active(column)) return;
    // Kept vectors alone may be to blame, and the next cycle has none.
    if (singular && state.kept == 0) {
      monitor.halt(column, Stop::breakdown);
    } else if (state.fruitless >= most_fruitless) {
      monitor.halt(column, Stop::stalled);
    }
  }

  /// Completes a step, given the norm of what it left of the product: the last rotation, and the
  /// stop test.
  SPARSA_INLINE void advance(int column, double remainder) const {
    GmresColumn& state = columns[column];
    const int j = state.steps;
    Wide<T>& pivot = hessenberg(column)[j * width() + j];
    const double below = state.first > 0 ? state.outside : remainder;
    // A pivot at rounding level would predict a false gain, from a huge step that ruins x.
    const double rounding = state.negligible * state.combination;
    if (magnitude(pivot) <= rounding) pivot = {};
    const double diagonal = ::hypot(magnitude(pivot), below);
    if (!is_finite(diagonal)) return monitor.halt(column, Stop::diverged);
    // Then A M takes that combination to zero within rounding, and the step is left out.
    const bool singular = diagonal <= rounding;
    if (!singular) {
      GmresEntry<T>& entry = entries(column)[j];
      entry.cosine = 1 / diagonal * pivot;
      entry.sine = below / diagonal;
      entry.rhs = state.residual * conjugate(entry.cosine);
      pivot = convert<Wide<T>>(diagonal);
      state.residual *= -entry.sine;
      state.last_factor = below > 0 ? 1 / below : 0;
      state.steps = j + 1;
    }
    state.sound = !singular && below > 100 * state.negligible;
    monitor.record(column, state.residual * state.residual);
    if (singular || below <= state.negligible || state.steps == restart) close(column, singular);
  }
};

/// From a step's inner products: the new columns of S and of the Hessenberg matrix, and the
/// coefficients of the next vector.
template <class T>
struct GmresProject {
  using W = Wide<T>;
  static constexpr int lanes = subgroup_size;
  /// A vector with less than this of its squared norm outside the basis is rounding noise.
  static constexpr double least_novelty = 1e-4;
  /// With less than this of the product's squared norm outside the basis, Pythagoras loses digits.
  static constexpr double least_outside = 1e-3;
  /// A cycle's first residual is this near to orthogonal to the kept vectors, or they are spoilt.
  static constexpr double most_drift = epsilon<T> > 1e-10 ? 1e-4 : 1e-10;
  GmresRef<T> gmres;
  /// For each column, `restart` of them and then <w, w>.
  const GmresProducts<W>* all_products;
  /// Old vectors are left out while the sum of the squares of the product's parts along them is
  /// within this multiple of the square of its new part. That bounds each column of S.
  double slack;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index item) const {
    const int column = static_cast<int>(item);
    if (!gmres.monitor.active(column)) return;
    GmresColumn& state = gmres.columns[column];
    GmresEntry<T>* entries = gmres.entries(column);
    const GmresProducts<W>* products = all_products + column * gmres.width();
    const int j = state.steps;
    const double size = state.size;
    const double ww = real_part(products[gmres.restart].with_product);
    const double vv = real_part(products[j].with_newest);
    W* s = gmres.orthonormaliser(column);
    W* h = gmres.hessenberg(column) + j * gmres.width();
    W* source = gmres.sources(column) + j * gmres.width();
    const bool opening = j == state.kept;

    // work = Q^H v
    double inside = 0;
    for (int i = team.rank(); i < j; i += Team::size) {
      entries[i].work = column_times(s, i, [&](int l) { return products[l].with_newest; });
      source[i] = entries[i].work;
      inside += squared(entries[i].work);
    }
    const double known = team.sum(inside);
    const double novel = vv - known;
    team.sync();
    if (!is_finite(ww + vv) || !(novel > least_novelty * vv)) {
      if (team.rank() == 0) give_up_step(column, vv, is_finite(ww + vv));
      return;
    }

    // q = (v - Q work) / |v - Q work|
    const double factor = 1 / ::sqrt(novel);
    for (int l = team.rank(); l < j; l += Team::size) {
      s[j * gmres.width() + l] =
          -factor * row_times(s, l, j, [&](int i) { return entries[i].work; });
      if (opening) entries[l].rhs = state.unit * entries[l].work;
    }
    if (team.rank() == 0) {
      source[j] = convert<W>(::sqrt(novel));
      s[j * gmres.width() + j] = convert<W>(factor);
      entries[j].squared_norm = vv;
    }
    team.sync();

    // h = Q^H w;  work = S h
    inside = 0;
    for (int i = team.rank(); i <= j; i += Team::size) {
      h[i] = column_times(s, i, [&](int l) { return products[l].with_product; });
      inside += squared(h[i]);
    }
    const double outside = ww - team.sum(inside);
    team.sync();
    for (int l = team.rank(); l <= j; l += Team::size) {
      entries[l].work = row_times(s, l, j + 1, [&](int i) { return h[i]; });
    }
    team.sync();

    const bool may_skip = slack > 0 && outside > least_outside * ww;
    const int first = may_skip ? skipped(team, entries, j, slack * outside) : 0;
    const double shrink = ::sqrt(larger(outside, 1e-14 * ww)) / size;
    // The next column of S as it should turn out, for a restart that comes before it is measured.
    W* next = s + (j + 1) * gmres.width();
    for (int l = team.rank(); l <= j; l += Team::size) {
      entries[l].weight = convert<T>(entries[l].work);
      next[l] = l < first ? -entries[l].work : W{};
    }
    if (team.rank() == 0) rotate(entries, j, h);
    team.sync();
    const double combination = extend_inverse(team, column, j);
    if (team.rank() != 0) return;

    next[j + 1] = convert<W>(shrink);
    if (opening) {
      state.opening = state.residual = state.unit * ::sqrt(novel);
      state.drifted = !state.resumed && known > most_drift * most_drift * vv;
    }
    state.stretch = larger(state.stretch, ::sqrt(ww) / ::sqrt(vv));
    state.negligible = 4 * epsilon<T> * state.stretch * ::sqrt(vv);
    state.first = first;
    state.scale = shrink > 0 ? 1 / shrink : 0;
    state.outside = ::sqrt(larger(outside, 0.0));
    state.last_factor = 1;
    state.combination = combination;
  }

 private:
  /// Element i of S^H x.
  template <class Element>
  SPARSA_INLINE W column_times(const W* s, int i, const Element& x) const {
    W sum{};
    SPARSA_UNROLL_BY(4)
    for (int l = 0; l <= i; ++l) sum += conjugate(s[i * gmres.width() + l]) * x(l);
    return sum;
  }

  /// Element l of S x, for an x of `count` elements.
  template <class Element>
  SPARSA_INLINE W row_times(const W* s, int l, int count, const Element& x) const {
    W sum{};
    SPARSA_UNROLL_BY(4)
    for (int i = l; i < count; ++i) sum += s[i * gmres.width() + l] * x(i);
    return sum;
  }

  /// How many of the oldest vectors have parts whose squares sum to at most `allowance`.
  template <class Team>
  SPARSA_INLINE static int skipped(Team& team, const GmresEntry<T>* entries, int j,
                                   double allowance) {
    int count = 0;
    int summed = 0;
    double sum = 0;
    for (int i = team.rank(); i < j; i += Team::size) {
      SPARSA_UNROLL_BY(4)
      for (; summed <= i; ++summed) {
        sum += squared(entries[summed].work) * entries[summed].squared_norm;
      }
      count += sum <= allowance ? 1 : 0;
    }
    return team.sum(count);
  }

  /// Applies the earlier steps' rotations to a new column.
  SPARSA_INLINE static void rotate(const GmresEntry<T>* entries, int j, W* h) {
    W upper = h[0];
    for (int i = 0; i < j; ++i) {
      const W cosine = entries[i].cosine;
      const double sine = entries[i].sine;
      const W lower = h[i + 1];
      h[i] = conjugate(cosine) * upper + sine * lower;
      upper = cosine * lower - sine * upper;
    }
    h[j] = upper;
  }

  /// Adds column j to the inverse, and returns its norm. The diagonal of R alone would not show
  /// that R is nearly singular.
  template <class Team>
  SPARSA_INLINE double extend_inverse(Team& team, int column, int j) const {
    const W* r = gmres.hessenberg(column);
    W* inverse = gmres.inverse(column);
    GmresEntry<T>* entries = gmres.entries(column);
    for (int i = team.rank(); i < j; i += Team::size) {
      entries[i].work = -1 / real_part(r[i * gmres.width() + i]) * r[j * gmres.width() + i];
    }
    team.sync();
    double sum = 0;
    for (int l = team.rank(); l <= j; l += Team::size) {
      const W element = l < j ? row_times(inverse, l, j, [&](int i) { return entries[i].work; })
                              : convert<W>(1.0);
      inverse[j * gmres.width() + l] = element;
      sum += squared(element);
    }
    return ::sqrt(team.sum(sum));
  }

  SPARSA_INLINE void give_up_step(int column, double vv, bool finite) const {
    GmresColumn& state = gmres.columns[column];
    const int j = state.steps;
    state.sound = false;
    if (!finite) return gmres.monitor.halt(column, Stop::diverged);
    if (j == 0) return gmres.monitor.halt(column, Stop::breakdown);
    if (j == state.kept) {
      // The residual lies among the kept vectors. The next cycle starts from it, without them.
      W* s = gmres.orthonormaliser(column) + j * gmres.width();
      for (int l = 0; l <= j; ++l) s[l] = convert<W>(l == j && vv > 0 ? 1 / ::sqrt(vv) : 0.0);
      state.opening = state.residual = state.unit * ::sqrt(vv);
      state.last_factor = 1;
    }
    gmres.close(column, false);
  }
};

}  // namespace sparsa::kernels
