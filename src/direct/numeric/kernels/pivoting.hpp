// Threshold pivoting by one team. It looks left: a candidate's column is brought up to date only
// when it is tried, so any candidate can be the next pivot, and the rest are updated in bulk.
#pragma once

#include "device/kernels/upper_bits.hpp"
#include "direct/numeric/kernels/products.hpp"

namespace sparsa::kernels::frontal {

/// For a matrix whose entries are scaled to about 1.
struct PivotRule {
  /// The largest entry that L may have.
  double limit;
  /// A diagonal pivot also passes if it changes no diagonal entry by more than this. That holds
  /// throughout a definite matrix, which is then not pivoted.
  double definite_growth;
  /// A column no larger than this counts as zero, and its pivot becomes `null_pivot`.
  double negligible;
  double null_pivot;
};

/// What a front may do with a candidate that fails.
enum class Recourse {
  /// It is a diagonal block, and cannot see whether a column is zero.
  none,
  delay,
  /// It is a root, so every candidate must be eliminated.
  replace
};

template <class W, class Team>
class Pivoting {
 public:
  /// The pivots before `applied` have updated all the candidates, and the later ones none.
  SPARSA_INLINE Pivoting(Team& team, const FrontMatrix<W>& f, const PivotRule& rule,
                         Recourse recourse, PivotSearch search, int applied)
      : search(search),
        team_(team),
        f_(f),
        rule_(rule),
        recourse_(recourse),
        applied_(applied),
        judged_(recourse == Recourse::replace ? f.candidates : f.size) {}

  /// Until `target` pivots are done, or one more, or no candidate will do.
  SPARSA_INLINE void advance(int target) {
    // The first round takes only pivots this good.
    constexpr double choosy_limit = 10;
    bool hopeful = true;
    while (search.done < target) {
      if (search.untried <= search.done) {
        if (!hopeful) break;
        search = {search.done, f_.candidates, true, false};
        hopeful = false;
      }
      const double limit = search.lenient ? rule_.limit : smaller(choosy_limit, rule_.limit);
      if (f_.general() ? try_column(limit) : try_diagonal(limit)) {
        hopeful = true;
      } else if (f_.general() && recourse_ == Recourse::none) {
        // Within a square block only a zero column fails, and it would stay zero.
        break;
      } else {
        // All lanes agree, but the minimum hides the subtraction: CUDA 13.0's ptxas has folded it
        // into an address, and then used a register that it had overwritten.
        search.untried = team_.min(search.untried - 1);
        exchange_both(search.done, search.untried);
      }
    }
    search.stuck = search.done < target && recourse_ != Recourse::replace;
    while (search.done < target && !search.stuck) take_null();
  }

  PivotSearch search;
  int exchanges = 0;
  int replaced = 0;

 private:
  /// Column j as it would be after all pivots so far, from the next pivot's row on.
  SPARSA_INLINE void refresh(int j, W* to) const {
    const int k = search.done;
    team_.sync();
    // Above the diagonal, the column is a row of what is stored.
    const W* above = f_.panel(f_.sides() - 1) + j;
    const W* below = f_.lower + f_.at(0, j);
    int i = k + team_.rank();
    for (; i < j; i += Team::size) to[i] = f_.mirror(above[f_.at(0, i)]);
    for (; i < f_.size; i += Team::size) to[i] = below[i];
    subtract_columns(team_, to + k, f_.lower + f_.at(k, applied_), f_.upper + f_.at(j, applied_),
                     f_.size, f_.size, f_.size - k, k - applied_);
    team_.sync();
  }

  /// To six digits, and rounded down.
  SPARSA_INLINE double largest(const W* column, int begin, int end, int skipped = -1) const {
    int most = 0;
    for (int i = begin + team_.rank(); i < end; i += Team::size) {
      const int bits = upper_bits(largest_part(column[i]));
      most = larger(most, i == skipped ? 0 : bits);
    }
    return from_upper_bits(team_.max(most));
  }

  /// The candidate from `begin` on that has the largest entry. There is at least one.
  SPARSA_INLINE int best_row(const W* column, int begin) const {
    const int most = upper_bits(largest(column, begin, f_.candidates));
    int i = begin + team_.rank();
    while (i < f_.candidates && upper_bits(largest_part(column[i])) != most) i += Team::size;
    return team_.min(i);
  }

  /// Partial pivoting among the candidates' rows, which prefers the diagonal.
  SPARSA_INLINE bool try_column(double limit) {
    const int k = search.done;
    W* column = f_.spare;
    refresh(k, column);
    const double top = largest(column, k, judged_);
    if (!(top > rule_.negligible)) return false;
    const int row = largest_part(column[k]) * smaller(limit, 10.0) >= top ? k : best_row(column, k);
    const W pivot = column[row];
    if (!(largest_part(pivot) * limit >= top)) return false;
    if (row != k) {
      exchange_lines(k, row, true);
      exchange_elements(column, k, row);
      ++exchanges;
    }
    take_single(pivot);
    return true;
  }

  /// The diagonal entry, or the 2 x 2 block that it forms with its column's best row.
  SPARSA_INLINE bool try_diagonal(double limit) {
    const int k = search.done;
    W* column = f_.spare;
    refresh(k, column);
    const W pivot = f_.on_diagonal(column[k]);
    const double size = largest_part(pivot);
    const double top = largest(column, k + 1, judged_);
    if (larger(size, top) <= rule_.negligible) {
      if (recourse_ != Recourse::none) take_null();
      return recourse_ != Recourse::none;
    }
    const bool safe = size > rule_.negligible && top * top <= rule_.definite_growth * size;
    if (!safe && !(2 * size >= top) && k + 1 < f_.candidates &&
        try_pair(pivot, smaller(limit, top / size))) {
      return true;
    }
    if (!safe && !(size * limit >= top)) return false;
    take_single(pivot);
    return true;
  }

  SPARSA_INLINE bool try_pair(W first_pivot, double limit) {
    const int k = search.done;
    W* first = f_.spare;
    W* second = first + f_.size;
    const int row = best_row(first, k + 1);
    if (!(largest_part(first[row]) > rule_.negligible)) return false;
    refresh(row, second);
    // Scaled, so that the determinant cannot underflow.
    const double scale = 1 / largest_part(first[row]);
    const W second_pivot = f_.on_diagonal(second[row]);
    const W a = scale * first_pivot;
    const W b = scale * first[row];
    const W c = scale * second_pivot;
    const W determinant = f_.on_diagonal(a * c - b * f_.mirror(b));
    const double size = largest_part(determinant);
    const double top_first = scale * largest(first, k + 1, judged_, row);
    const double top_second = scale * largest(second, k + 1, judged_, row);
    const double growth =
        larger(largest_part(c) * top_first + top_second, top_first + largest_part(a) * top_second);
    const bool cancels = !(2 * size >= larger(1.0, largest_part(a * c)));
    if (cancels || !(growth <= limit * size)) return false;

    exchange_both(k + 1, row);
    exchange_elements(first, k + 1, row);
    exchange_elements(second, k + 1, row);
    const W factor = scale * reciprocal(determinant);
    const W coupling = -(factor * b);
    for (int i = k + 2 + team_.rank(); i < f_.size; i += Team::size) {
      const W left = first[i];
      const W right = second[i];
      f_.lower[f_.at(i, k)] = left * (factor * c) + right * coupling;
      f_.lower[f_.at(i, k + 1)] = left * f_.mirror(coupling) + right * (factor * a);
      f_.upper[f_.at(i, k)] = f_.mirror(left);
      f_.upper[f_.at(i, k + 1)] = f_.mirror(right);
    }
    if (team_.rank() == 0) {
      f_.lower[f_.at(k + 1, k)] = f_.upper[f_.at(k + 1, k)] = W{};
      note_pivot(k, first_pivot, factor * c, coupling);
      note_pivot(k + 1, second_pivot, factor * a, W{});
    }
    search.done += 2;
    return true;
  }

  /// The pivot's column is in `spare`.
  SPARSA_INLINE void take_single(W pivot) {
    const int k = search.done++;
    const W inverse = reciprocal(pivot);
    const W* column = f_.spare;
    W* lower = f_.lower + f_.at(0, k);
    W* upper = f_.upper + f_.at(0, k);
    for (int i = k + 1 + team_.rank(); i < f_.size; i += Team::size) lower[i] = column[i] * inverse;
    if (f_.general()) {
      subtract_columns(team_, upper + k + 1, f_.upper + f_.at(k + 1, applied_),
                       f_.lower + f_.at(k, applied_), f_.size, f_.size, f_.size - k - 1,
                       k - applied_);
    } else {
      for (int i = k + 1 + team_.rank(); i < f_.size; i += Team::size) {
        upper[i] = f_.mirror(column[i]);
      }
    }
    if (team_.rank() == 0) note_pivot(k, pivot, inverse, W{});
  }

  SPARSA_INLINE void take_null() {
    team_.sync();
    for (int i = team_.rank(); i < f_.size; i += Team::size) f_.spare[i] = W{};
    team_.sync();
    take_single(convert<W>(rule_.null_pivot));
    ++replaced;
  }

  SPARSA_INLINE void note_pivot(int k, W pivot, W inverse, W coupling) const {
    f_.lower[f_.at(k, k)] = pivot;
    f_.inverse[k] = inverse;
    f_.coupling[k] = coupling;
  }

  SPARSA_INLINE static void swap(W& a, W& b) {
    const W kept = a;
    a = b;
    b = kept;
  }

  SPARSA_INLINE void exchange_elements(W* column, int a, int b) const {
    if (team_.rank() == 0) swap(column[a], column[b]);
    team_.sync();
  }

  /// Two rows or two columns of a front without a symmetry.
  SPARSA_INLINE void exchange_lines(int a, int b, bool rows) const {
    team_.sync();
    for (int i = team_.rank(); i < f_.size; i += Team::size) {
      swap(rows ? f_.stored(a, i) : f_.stored(i, a), rows ? f_.stored(b, i) : f_.stored(i, b));
    }
    if (team_.rank() == 0 && rows) f_.rows.exchange(a, b);
    if (team_.rank() == 0 && !rows) f_.columns.exchange(a, b);
    team_.sync();
  }

  /// Rows and columns a and b, where a is not the later.
  SPARSA_INLINE void exchange_both(int a, int b) const {
    team_.sync();
    if (a == b) return;
    if (f_.general()) {
      exchange_lines(a, b, true);
      exchange_lines(a, b, false);
      return;
    }
    W* const lower = f_.lower;
    for (int i = team_.rank(); i < f_.size; i += Team::size) {
      if (i < a) {
        swap(lower[f_.at(a, i)], lower[f_.at(b, i)]);
        if (i >= applied_ && i < search.done) swap(f_.upper[f_.at(a, i)], f_.upper[f_.at(b, i)]);
      } else if (i == a) {
        swap(lower[f_.at(a, a)], lower[f_.at(b, b)]);
        f_.rows.exchange(a, b);
      } else if (i <= b) {
        W& across = lower[f_.at(b, i < b ? i : a)];
        const W kept = lower[f_.at(i, a)];
        lower[f_.at(i, a)] = f_.mirror(across);
        across = f_.mirror(kept);
      } else {
        swap(lower[f_.at(i, a)], lower[f_.at(i, b)]);
      }
    }
    team_.sync();
  }

  Team& team_;
  const FrontMatrix<W>& f_;
  const PivotRule& rule_;
  Recourse recourse_;
  int applied_;
  /// The rows that a pivot is compared with.
  int judged_;
};

}  // namespace sparsa::kernels::frontal
