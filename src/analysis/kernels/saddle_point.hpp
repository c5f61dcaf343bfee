// Kernels that tell the constraints of a saddle point from its other unknowns.
#pragma once

#include "analysis/kernels/analysis.hpp"

namespace sparsa::kernels {

/// The blocks of [F G; B C]. The border is what belongs to neither: dense rows, and constraints on
/// the constraints, such as a mean pressure.
enum SaddleBlock : int { first_block, second_block, border_block };

template <class T>
struct CountDiagonalSigns {
  enum { positive, negative };
  using Totals = TotalsOf<2>;
  const T* diagonal;
  const RowKind* kinds;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    if (kinds[at.row] != RowKind::coupled || diagonal[at.row] == T{}) return;
    totals.add(real_part(diagonal[at.row]) < 0 ? negative : positive, 1);
  }
};

/// A row is a constraint if its diagonal is zero, or has not the usual sign.
template <class T>
struct LabelByDiagonal {
  PatternRef a;
  const T* diagonal;
  const RowKind* kinds;
  bool mostly_negative;
  int dense_row;
  int* labels;

  SPARSA_INLINE void operator()(Index i) const {
    const bool unusual = diagonal[i] == T{} || (real_part(diagonal[i]) < 0) != mostly_negative;
    labels[i] = kinds[i] != RowKind::coupled ? first_block
                : a.length(i) > dense_row    ? border_block
                : unusual                    ? second_block
                                             : first_block;
  }
};

/// A matrix with a row and a diagonal entry for each of its columns.
template <class T>
struct MirroredRef : CsrRef<T> {
  const T* diagonal;

  /// a_ij a_ji / (a_ii a_jj), which no scaling of rows or columns changes; 0 beside a zero
  /// diagonal. A link is opposed if this is outside [0, 1], as it never is in a definite matrix.
  SPARSA_INLINE double link(Index i, Index p) const {
    const int j = this->columns[p];
    if (j == i || diagonal[i] == T{} || diagonal[j] == T{}) return 0;
    return real_part((widen(this->values[p]) * reciprocal(widen(diagonal[i]))) *
                     (widen(this->entry(j, static_cast<int>(i))) * reciprocal(widen(diagonal[j]))));
  }
  /// The strength of an opposed link as a negative number, and of another as a positive one.
  SPARSA_INLINE float signed_link(Index i, Index p) const {
    const double value = link(i, p);
    return static_cast<float>(value > 1 ? -smaller(value, 1e30) : value < -1e30 ? -1e30 : value);
  }
};

/// Counts the rows of each block. A constraint is sound if it has an opposed link to the first
/// block; one with a zero diagonal and no such link goes to the border. Of those with a diagonal,
/// it counts the entries that cross to the first block, and how many of those are opposed.
template <class T>
struct CheckConstraints {
  enum { sound = 3, crossing, opposed };
  using Totals = TotalsOf<6>;
  MirroredRef<T> a;
  const int* labels;
  int* checked;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.row;
    const bool zero = a.diagonal[i] == T{};
    int links = 0;
    for (Index p = a.begin(i) + at.lane; labels[i] == second_block && p < a.end(i); p += at.lanes) {
      const int j = a.columns[p];
      if (labels[j] != first_block || a.values[p] == T{}) continue;
      const bool linked =
          zero ? !(a.entry(j, static_cast<int>(i)) == T{}) : a.signed_link(i, p) < 0;
      if (linked) links = 1;
      if (zero && linked) break;
      if (zero) continue;
      totals.add(crossing, 1);
      totals.add(opposed, linked);
    }
    links = at.sum(links);
    if (at.lane != 0) return;
    const int label = labels[i] == second_block && zero && links == 0 ? border_block : labels[i];
    checked[i] = label;
    totals.add(first_block, label == first_block);
    totals.add(second_block, label == second_block);
    totals.add(border_block, label == border_block);
    totals.add(sound, links > 0);
  }
};

/// Gives a constraint that touches no row of the first block the least weight that its neighbours
/// have, in proportion to their diagonals. Ghosts are left out.
template <class T>
struct WeighLoneConstraints {
  CsrRef<T> a;
  int rows;
  const T* diagonal;
  const int* labels;
  const double* weights;
  double* lowered;

  SPARSA_INLINE void operator()(Index i) const {
    double weight = weights[i];
    lowered[i] = weight;
    if (labels[i] != second_block || diagonal[i] == T{}) return;
    for (Index p = a.begin(i); p < a.end(i); ++p) {
      const int j = a.columns[p];
      if (j >= rows || a.values[p] == T{} || diagonal[j] == T{}) continue;
      if (labels[j] != second_block) return;
      weight = smaller(weight, weights[j] * (magnitude(diagonal[j]) / magnitude(diagonal[i])));
    }
    if (weight > 0) lowered[i] = weight;
  }
};

/// A row's tension is the sum of its opposed links. This counts every `step`-th row that has any,
/// and stores the links and the tensions unless their arrays are null.
template <class T>
struct MeasureTension {
  enum { tense, sampled };
  using Totals = TotalsOf<2>;
  MirroredRef<T> a;
  Index step;
  float* links;
  float* tensions;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.row * step;
    float tension = 0;
    for (Index p = a.begin(i) + at.lane; p < a.end(i); p += at.lanes) {
      const float link = a.signed_link(i, p);
      tension -= smaller(link, 0.0F);
      if (links != nullptr) links[p] = link;
    }
    tension = at.sum(tension);
    if (at.lane != 0) return;
    if (tensions != nullptr) tensions[i] = tension;
    totals.add(tense, tension > 1e-3F);
    totals.add(sampled, a.length(i) > 1);
  }
};

/// One round of voting. Opposed links join the blocks, and the others lie within one. In the first
/// round, which has no `before`, the constraints are those with more tension than their partners:
/// the blocks share the same total, and the second has fewer rows. A row's leaning is above 0 for
/// the second block.
struct VoteOnBlocks {
  enum { kept, broken };
  using Totals = TotalsOf<2>;
  PatternRef a;
  const float* links;
  const float* tensions;
  const int* by_diagonal;
  const float* before;
  /// Whether a row's vote counts in full, however slightly it leans.
  bool firm;
  float* leanings;
  int* labels;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    float for_second = 0;
    float all = 0;
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      const int j = a.columns[p];
      const float link = larger(links[p], -1.0F);
      if (before != nullptr) {
        for_second += !firm ? link * before[j] : before[j] > 0 ? link : -link;
      } else if (link < 0) {
        for_second -= link * (tensions[at.row] - tensions[j]) / (tensions[at.row] + tensions[j]);
      }
      all += ::fabsf(link);
    }
    for_second = at.sum(for_second);
    all = at.sum(all);
    if (at.lane != 0) return;
    const bool votes = all > 0 && by_diagonal[at.row] == first_block;
    const bool second = votes && for_second > 0;
    leanings[at.row] = votes ? for_second / all : -1;
    labels[at.row] = second ? second_block : by_diagonal[at.row];
    if (!second) return;
    totals.add(kept, (all + for_second) / all);
    totals.add(broken, (all - for_second) / all);
  }
};

}  // namespace sparsa::kernels
