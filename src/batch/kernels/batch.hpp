// What the kernels of a batch share. One team solves one member: it hands a method the true
// residual, adds the correction, and measures the answer, as batch/kernels/attempt.hpp directs. The
// work is in double precision whatever the data's type, so W is double or Complex<double>.
#pragma once

#include "device/kernels/compensated.hpp"
#include "device/kernels/upper_bits.hpp"
#include "sparse/kernels/assembly.hpp"

namespace sparsa::kernels {

enum class MemberReason : std::uint8_t {
  tolerance,
  precision_limit,
  maxiter,
  indefinite,
  breakdown,
  diverged,
  stagnation,
  singular,
  not_finite,
  /// Not final: the member has had no attempt, or its method may continue.
  open
};

enum class MemberMethod : std::uint8_t { none, cg, bicgstab, direct, solver };

struct MemberStatus {
  double residual = 0;
  double error = 0;
  int iterations = 0;
  MemberReason reason = MemberReason::open;
  MemberMethod method = MemberMethod::none;
  bool converged = false;
};

/// The shared pattern, renumbered, with the diagonal apart. A row's other entries lie in slots
/// that are a stride apart. A source is a position among a member's values, or -1 for a zero.
struct MemberPattern {
  int rows;
  /// For each row: its number in the caller's arrays, the diagonal's source, and its slots.
  const int* order;
  const int* diagonal;
  const int* first;
  const int* last;
  /// For each slot. A mirror is the source of the transposed entry.
  const int* columns;
  const int* sources;
  const int* mirrors;
};

/// On a GPU the rows of a warp are interleaved, so that it reads neighbouring slots.
inline constexpr int warp_slot_stride = subgroup_size;

/// An array with a row for each member, whose elements are adjacent.
struct MemberRows {
  void* data;
  Index stride;
};

/// Where a team keeps an array: so many bytes into its scratch, or else into its spill.
struct Place {
  int offset;
  bool spilled;
};

struct BatchTask {
  MemberPattern pattern;
  MemberRows values;
  MemberRows b;
  /// Its data is null to start from zero. It may be x.
  MemberRows guess;
  MemberRows x;
  bool single;

  /// Negative if none is stated.
  double rtol;
  double atol;
  bool residual_only;
  /// Whether no other method follows this one.
  bool last_resort;
  /// Over all of a member's attempts, and for this one.
  int maxiter;
  int budget;

  /// Teams take the listed members in turn, by counting up `taken`.
  const int* members;
  int count;
  int* taken;
  MemberStatus* statuses;

  /// Room in the device's memory for each team.
  char* spill;
  Index spill_bytes;
  Place residual;
  Place trial;
  Place weights;
};

struct MemberCheck {
  /// Norms relative to b's. The weighted one divides each row by its norm in A.
  double residual;
  double weighted;
  /// max |r|_i / (|A| |x| + |b|)_i; and the same with a floor for rows where x has decayed.
  double backward = 1;
  double normwise = 1;
  /// max |b|_i / (|A| |x| + |b|)_i
  double share_of_b = 1;
  /// The latest correction's largest element, over x's.
  double step = 1;
  /// The residual's largest element that is not masked.
  double largest_r = 1;
  /// The unknowns that Jacobi's step would change by more than a threshold beside their own size.
  int changed = 0;

  SPARSA_INLINE double worst() const { return larger(residual, weighted); }
};

/// One member, as each lane of its team sees it. The lanes hold the same numbers, so they branch
/// together. Lane l owns rows l, l + size, ... of each vector.
template <class W, class Team>
struct Member {
  static constexpr int stride = Team::size == 1 ? 1 : warp_slot_stride;

  const BatchTask& task;
  const MemberPattern& pattern;
  Team& team;
  char* spill;
  Index index;
  /// Powers of two that bring b, and the weighted b, near 1; and the norms that they then have.
  double scale = 1;
  double weighted_scale = 1;
  double b_norm = 0;
  double weighted_b_norm = 0;
  /// The largest of the rows' weights, and that over the least.
  double heaviest_weight = 0;
  double row_spread = 1;
  /// The largest sum of the magnitudes beside a row's diagonal, over that of the diagonal.
  double coupling = 0;
  /// The largest element of the corrections since the last measure, in this lane's rows.
  double own_step = 0;

  template <class T>
  SPARSA_INLINE T* array(Place place) const {
    return reinterpret_cast<T*>((place.spilled ? spill : static_cast<char*>(team.memory)) +
                                place.offset);
  }

  SPARSA_INLINE W element(MemberRows rows, int at) const {
    const Index position = index * rows.stride + at;
    return task.single ? widen(static_cast<const Narrow<W>*>(rows.data)[position])
                       : static_cast<const W*>(rows.data)[position];
  }
  SPARSA_INLINE W value(int source) const {
    return source < 0 ? W{} : element(task.values, source);
  }
  SPARSA_INLINE W diagonal(int row) const { return value(pattern.diagonal[row]); }
  SPARSA_INLINE W rhs(int row) const { return element(task.b, pattern.order[row]); }
  SPARSA_INLINE double epsilon() const { return task.single ? 0x1p-23 : 0x1p-52; }

  /// Calls visit(column, value) for each entry of a row; or, with `mirrors`, of a column.
  template <class Visit>
  SPARSA_INLINE void each_entry(int row, const int* sources, const Visit& visit) const {
    const int last = pattern.last[row];
    SPARSA_UNROLL_BY(1)
    for (int slot = pattern.first[row]; slot <= last; slot += stride) {
      const bool beside = slot < last;
      visit(beside ? pattern.columns[slot] : row,
            value(beside ? sources[slot] : pattern.diagonal[row]));
    }
  }

  /// Sums both over the lanes; for a real W, with the barriers of one sum.
  SPARSA_INLINE void sum_both(W& first, double& second) const {
    if constexpr (complex_type<W>) {
      first = team.sum(first);
      second = team.sum(second);
    } else {
      const Complex<double> both = team.sum(Complex<double>{first, second});
      first = both.re;
      second = both.im;
    }
  }

  /// Of numbers that are not negative, to about six digits.
  SPARSA_INLINE double largest_of_lanes(double size) const {
    return from_upper_bits(team.max(upper_bits(size)));
  }

  /// The power of two that brings the lanes' largest size near 1.
  SPARSA_INLINE double common_scale(double size) const {
    const int exponent = team.max(size > 0 ? smaller(::ilogb(size), 1000) : -1000);
    return ::scalbn(1.0, -larger(exponent, -1000));
  }

  /// Finds the rows' weights and b's norms, and takes the guess as the trial answer. Returns false
  /// if a number is not finite.
  SPARSA_INLINE bool survey() {
    double* weights = array<double>(task.weights);
    W* trial = array<W>(task.trial);
    bool finite = true;
    double largest_b = 0;
    double largest_weighted_b = 0;
    double largest_norm = 0;
    for (int i = team.rank(); i < pattern.rows; i += Team::size) {
      double largest = 0;
      each_entry(i, pattern.sources, [&](int, W entry) {
        finite = finite && is_finite(entry);
        largest = larger(largest, largest_part(entry));
      });
      const double unit = unit_scale(largest);
      double squares = 0;
      double sum = 0;
      each_entry(i, pattern.sources, [&](int, W entry) {
        squares += squared(unit * entry);
        sum += magnitude(unit * entry);
      });
      weights[i] = squares > 0 ? unit / ::sqrt(squares) : 0;
      heaviest_weight = larger(heaviest_weight, weights[i]);
      largest_norm = larger(largest_norm, largest);
      coupling = larger(coupling, sum > 0 ? sum / magnitude(unit * diagonal(i)) - 1 : HUGE_VAL);

      const W given = rhs(i);
      trial[i] = task.guess.data != nullptr ? element(task.guess, pattern.order[i]) : W{};
      finite = finite && is_finite(given) && is_finite(trial[i]);
      largest_b = larger(largest_b, largest_part(given));
      largest_weighted_b = larger(largest_weighted_b, weights[i] * largest_part(given));
    }
    if (!team.all(finite)) return false;

    heaviest_weight = largest_of_lanes(heaviest_weight);
    row_spread = heaviest_weight * largest_of_lanes(largest_norm);
    coupling = largest_of_lanes(coupling * (1 + 0x1p-19));
    scale = common_scale(largest_b);
    weighted_scale = common_scale(largest_weighted_b);
    Complex<double> squares{};
    for (int i = team.rank(); i < pattern.rows; i += Team::size) {
      squares += {squared(scale * rhs(i)), squared(weighted_scale * (weights[i] * rhs(i)))};
    }
    squares = team.sum(squares);
    b_norm = ::sqrt(squares.re);
    weighted_b_norm = ::sqrt(squares.im);
    return true;
  }

  /// Sets each element of the trial answer, with the residual of a zero one.
  SPARSA_INLINE MemberCheck start_over(double element = 0) const {
    for (int i = team.rank(); i < pattern.rows; i += Team::size) {
      array<W>(task.trial)[i] = convert<W>(element);
      array<W>(task.residual)[i] = scale * rhs(i);
    }
    return {1, weighted_b_norm > 0 ? 1.0 : 0.0};
  }

  /// residual = scale (b - A trial), with compensated sums so that no rounding makes it small; but
  /// zero in rows whose backward error is under `mask`. The check is infinite if anything is not
  /// finite.
  SPARSA_INLINE MemberCheck measure(double threshold, double mask = 0) {
    const W* trial = array<W>(task.trial);
    double largest_x = 0;
    for (int i = team.rank(); i < pattern.rows; i += Team::size) {
      largest_x = larger(largest_x, largest_part(trial[i]));
    }
    largest_x = largest_of_lanes(largest_x);
    // As solve/verify/kernels/fields.hpp has it, for a single field.
    const double floor = heaviest_weight > 0 ? 1e-2 * largest_x / heaviest_weight : 0;
    const double least = least_judged(task.single);
    Complex<double> squares{};
    MemberCheck own{0, 0, 0, 0, 0, 0, 0};
    team.sync();
    for (int i = team.rank(); i < pattern.rows; i += Team::size) {
      const W given = rhs(i);
      CompensatedResidual<W> sum(given);
      double terms = largest_part(given) + 1e-280 / scale;
      each_entry(i, pattern.sources, [&](int column, W entry) {
        const W element = trial[column];
        sum.subtract(entry, element);
        terms += largest_part(entry) * larger(largest_part(element), least);
      });
      const W r = sum.value();
      const double size = largest_part(r);
      const bool masked = size <= mask * terms;
      array<W>(task.residual)[i] = masked ? W{} : scale * r;
      squares +=
          {squared(scale * r), squared(weighted_scale * (array<double>(task.weights)[i] * r))};
      if (terms == 0) continue;
      const double inverse = 1 / terms;
      own.backward = larger(own.backward, size * inverse);
      own.normwise = larger(own.normwise, size / (terms + floor));
      own.share_of_b = larger(own.share_of_b, largest_part(given) * inverse);
      const double centre = largest_part(diagonal(i)) * largest_part(trial[i]);
      if (size > threshold * centre && size > epsilon() * terms) ++own.changed;
      if (!masked) own.largest_r = larger(own.largest_r, scale * size);
    }
    squares = team.sum(squares);
    team.sync();
    if (!is_finite(squares)) return {HUGE_VAL, HUGE_VAL};
    // What underflow may have hidden, if b is tiny.
    squares.re += squared(scale * 0x1p-1074 * pattern.rows);
    const double step = largest_of_lanes(own_step);
    own_step = 0;
    return {::sqrt(squares.re) / b_norm,
            weighted_b_norm > 0 ? ::sqrt(squares.im) / weighted_b_norm : 0,
            largest_of_lanes(own.backward),
            largest_of_lanes(own.normwise),
            largest_of_lanes(own.share_of_b),
            largest_x > 0 ? step / largest_x : 1,
            largest_of_lanes(own.largest_r),
            team.sum(own.changed)};
  }

  /// trial += correction, as the data's type can hold it
  SPARSA_INLINE void correct(int row, W correction) {
    W& element = array<W>(task.trial)[row];
    element = task.single ? rounded_to_single(element + correction) : element + correction;
    own_step = larger(own_step, largest_part(correction));
  }

  /// x = trial
  SPARSA_INLINE void keep() const {
    for (int i = team.rank(); i < pattern.rows; i += Team::size) {
      const Index position = index * task.x.stride + pattern.order[i];
      const W element = array<W>(task.trial)[i];
      if (task.single) {
        static_cast<Narrow<W>*>(task.x.data)[position] = convert<Narrow<W>>(element);
      } else {
        static_cast<W*>(task.x.data)[position] = element;
      }
    }
  }
};

/// SumDuplicates for each member.
template <class T>
struct SumMemberDuplicates {
  SumDuplicates<T> first;
  Index given_stride;
  Index entries;

  SPARSA_INLINE void operator()(Index i) const {
    const Index member = i / entries;
    SumDuplicates<T> own = first;
    own.given += member * given_stride;
    own.values += member * entries;
    own(i - member * entries);
  }
};

}  // namespace sparsa::kernels
